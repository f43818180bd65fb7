check_PROGRAMS += tests/input/test_settings tests/input/test_files tests/input/test_locale
