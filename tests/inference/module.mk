check_PROGRAMS += tests/inference/test_parts tests/inference/test_posterior tests/inference/test_samplers \
    tests/inference/test_besov tests/inference/test_normal tests/inference/test_traps \
    tests/inference/test_workers tests/inference/test_interpolant tests/inference/test_ridges \
    tests/inference/test_modes tests/inference/test_regression
tests_inference_test_regression_SOURCES = tests/inference/test_regression.c tests/inference/solve.h
tests_inference_test_modes_SOURCES = tests/inference/test_modes.c tests/inference/solve.h
tests_inference_test_ridges_SOURCES = tests/inference/test_ridges.c tests/inference/solve.h
tests_inference_test_samplers_SOURCES = tests/inference/test_samplers.c tests/inference/solve.h
tests_inference_test_posterior_SOURCES = tests/inference/test_posterior.c tests/inference/solve.h
tests_inference_test_traps_SOURCES = tests/inference/test_traps.c tests/inference/solve.h
tests_inference_test_normal_SOURCES = tests/inference/test_normal.c tests/inference/solve.h
tests_inference_test_besov_SOURCES = tests/inference/test_besov.c tests/inference/solve.h
tests_inference_test_workers_SOURCES = tests/inference/test_workers.c tests/inference/solve.h
tests_inference_test_interpolant_SOURCES = tests/inference/test_interpolant.c tests/inference/solve.h
