/* Under a limit on addresses, the program starts itself again without OpenBLAS's own threads. */
#ifndef SBIP_CLI_RESTART_H
#define SBIP_CLI_RESTART_H

/* Takes back what that added, so that a user's model gets the user's environment. */
void cli_restore_environment(void);

#endif
