check_PROGRAMS += tests/engine/test_rules tests/engine/test_adaptive
