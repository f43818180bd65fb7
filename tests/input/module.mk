check_PROGRAMS += tests/input/test_settings tests/input/test_files tests/input/test_locale

check_PROGRAMS += tests/input/test_limits tests/input/test_outputs
EXTRA_DIST += tests/input/limited.h
