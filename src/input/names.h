/* The readers look names up as the registries do. */
#include "core/names.h"
