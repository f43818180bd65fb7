/* Holds SuiteSparse to the process's allowance of memory. A factor's size shows only as it is computed. */
#ifndef SBIP_CORE_SUITESPARSE_H
#define SBIP_CORE_SUITESPARSE_H

/* Lasts until the library is unloaded. A program that has given SuiteSparse its own allocator keeps it. */
void sbip_ration_suitesparse(void);

#endif
