libinternal_la_SOURCES += src/inference/methods.c
