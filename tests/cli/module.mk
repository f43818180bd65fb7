check_PROGRAMS += tests/cli/test_report

check_PROGRAMS += tests/cli/test_program
tests_cli_test_program_SOURCES = tests/cli/test_program.c tests/cli/program.h

if HAS_SQLITE
check_PROGRAMS += tests/cli/test_store
endif
tests_cli_test_store_SOURCES = tests/cli/test_store.c tests/cli/digits.h
EXTRA_DIST += tests/cli/stores/format-1.db tests/cli/stores/sample.yaml tests/cli/stores/stiffness.csv

if HAS_MPI
if HAS_SQLITE
check_PROGRAMS += tests/cli/test_ranks
endif
tests_cli_test_ranks_CPPFLAGS = $(AM_CPPFLAGS) -DMPIEXEC='"$(MPIEXEC)"'
endif
