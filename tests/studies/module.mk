check_PROGRAMS += tests/studies/test_pictures tests/studies/test_studies
