check_PROGRAMS += tests/external/test_command tests/external/test_plugin
if HAS_LIBCURL
check_PROGRAMS += tests/external/test_umbridge
endif

# libtool makes a shared object only of what has an -rpath.
plugin_flags = -module -avoid-version -shared -rpath /never/installed
check_LTLIBRARIES = doc/examples/own/plugin.la tests/external/faulty_plugin.la
doc_examples_own_plugin_la_LDFLAGS = $(plugin_flags)
doc_examples_own_plugin_la_LIBADD = -lm
tests_external_faulty_plugin_la_LDFLAGS = $(plugin_flags)

EXTRA_DIST += tests/external/decay.h tests/external/faulty_server.py
