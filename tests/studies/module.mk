check_PROGRAMS += tests/studies/test_pictures tests/studies/test_studies tests/studies/test_multilevel \
    tests/studies/test_convergence
tests_studies_test_studies_SOURCES = tests/studies/test_studies.c tests/studies/studies.h
