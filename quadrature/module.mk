libinternal_la_SOURCES += \
    quadrature/adaptive.c quadrature/adaptive.h \
    quadrature/audit.c quadrature/audit.h \
    quadrature/difference.c quadrature/difference.h \
    quadrature/expansion.c quadrature/expansion.h \
    quadrature/extrapolate.c quadrature/extrapolate.h \
    quadrature/forecast.c quadrature/forecast.h \
    quadrature/grid.c quadrature/grid.h \
    quadrature/hindsight.c quadrature/hindsight.h \
    quadrature/keys.c quadrature/keys.h \
    quadrature/measure.c quadrature/measure.h \
    quadrature/public.c \
    quadrature/repair.c \
    quadrature/rule.c quadrature/rule.h \
    quadrature/rules/clenshaw_curtis.c \
    quadrature/rules/gauss.c \
    quadrature/rules/gauss_patterson.c \
    quadrature/rules/leja.c \
    quadrature/smolyak.c quadrature/smolyak.h \
    quadrature/sobol.c quadrature/sobol.h \
    quadrature/tail.c quadrature/tail.h

nodist_libinternal_la_SOURCES = sobol-table.c
CLEANFILES += sobol-table.c
EXTRA_DIST += quadrature/sobol/README.md quadrature/sobol/joe-kuo-6.txt quadrature/sobol/table.awk

sobol-table.c: $(srcdir)/quadrature/sobol/table.awk $(srcdir)/quadrature/sobol/joe-kuo-6.txt
	$(AM_V_GEN)$(AWK) -f $(srcdir)/quadrature/sobol/table.awk $(srcdir)/quadrature/sobol/joe-kuo-6.txt >$@.part
	$(AM_V_at)mv $@.part $@
