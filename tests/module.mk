EXTRA_DIST += tests/support.h
dist_check_SCRIPTS = tests/layers.sh

include tests/engine/module.mk
include tests/input/module.mk
include tests/fuzz/module.mk
include tests/models/module.mk
include tests/problem/module.mk
include tests/inference/module.mk
include tests/studies/module.mk
include tests/cli/module.mk
include tests/external/module.mk
include tests/installed/module.mk
include tests/bench/module.mk
include tests/calibration/module.mk
