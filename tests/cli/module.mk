check_PROGRAMS += tests/cli/test_report

check_PROGRAMS += tests/cli/test_program
tests_cli_test_program_SOURCES = tests/cli/test_program.c tests/cli/program.h

dist_check_SCRIPTS = tests/cli/examples.sh
