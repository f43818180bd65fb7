/* Holds SuiteSparse to the process's allowance of memory. A factor's size shows only as it is computed. */
#ifndef SBIP_CORE_SUITESPARSE_H
#define SBIP_CORE_SUITESPARSE_H

#include "core/status.h"

/* Lasts until the library is unloaded. A program that has given SuiteSparse its own allocator keeps it. */
void sbip_ration_suitesparse(void);

/* Fails with "no memory for PURPOSE", and the size that this thread's last call of SuiteSparse lacked. */
sbip_status sbip_fail_suitesparse(const char *purpose, sbip_error *err);

#endif
