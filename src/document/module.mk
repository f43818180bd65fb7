libinternal_la_SOURCES += \
    src/document/document.c src/document/document.h
