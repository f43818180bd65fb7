#include "core/print.h"

#include <pthread.h>
#include <stdio.h>

static locale_t c_locale;

static void make_c_locale(void) { c_locale = newlocale(LC_ALL_MASK, "C", NULL); }

locale_t sbip_use_c_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return uselocale(c_locale);
}

int sbip_print_list_to(char *text, size_t size, const char *format, va_list arguments) {
    const locale_t callers = sbip_use_c_locale();
    const int length = vsnprintf(text, size, format, arguments);
    uselocale(callers);
    return length;
}

int sbip_print_to(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = sbip_print_list_to(text, size, format, arguments);
    va_end(arguments);
    return length;
}
