libinternal_la_SOURCES += \
    src/problem/besov.c src/problem/besov.h \
    src/problem/check.c \
    src/problem/covariance.c src/problem/covariance.h \
    src/problem/data.c src/problem/data.h \
    src/problem/forward.c \
    src/problem/likelihood.c src/problem/likelihood.h \
    src/problem/method_settings.c src/problem/method_settings.h \
    src/problem/methods.c src/problem/methods.h \
    src/problem/noise.c src/problem/noise.h \
    src/problem/normal_prior.c src/problem/normal_prior.h \
    src/problem/prior.c src/problem/prior.h \
    src/problem/problem.c src/problem/problem.h \
    src/problem/serve.c \
    src/problem/supply.c src/problem/supply.h
