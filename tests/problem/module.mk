check_PROGRAMS += tests/problem/test_check tests/problem/test_problem
