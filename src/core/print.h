/* Numbers as text, with a decimal point whatever locale the caller has set. */
#ifndef SBIP_CORE_PRINT_H
#define SBIP_CORE_PRINT_H

#include <locale.h>
#include <stdarg.h>
#include <stddef.h>

/* Puts the calling thread in the C locale, and gives the one to go back to with uselocale. */
locale_t sbip_use_c_locale(void);

/* snprintf and vsnprintf in the C locale. */
int sbip_print_to(char *text, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));
int sbip_print_list_to(char *text, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

#endif
