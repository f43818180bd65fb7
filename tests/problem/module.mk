check_PROGRAMS += tests/problem/test_problem
