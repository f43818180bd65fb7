EXTRA_PROGRAMS += tests/calibration/calibrate
tests_calibration_calibrate_SOURCES = \
    tests/calibration/calibrate.c \
    tests/calibration/genz.c \
    tests/calibration/line.c \
    tests/calibration/posteriors.c \
    tests/calibration/trial.h

.PHONY: calibrate
calibrate: tests/calibration/calibrate$(EXEEXT)
	tests/calibration/calibrate$(EXEEXT) $(CALIBRATE_FLAGS)
