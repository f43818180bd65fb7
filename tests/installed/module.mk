# These tests see the product as a user does: installed. The slowest stands first.
dist_check_SCRIPTS += \
    tests/installed/test_manual.py \
    tests/installed/test_examples.py \
    tests/installed/test_help.py \
    tests/installed/test_library.py \
    tests/installed/test_schema.py
EXTRA_DIST += tests/installed/installation.py tests/installed/markdown.py tests/installed/problems.yaml

TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(TEST_PYTHON) -B
# Tests run side by side, so a thread that waits must not spin.
AM_TESTS_ENVIRONMENT = export OMP_WAIT_POLICY=passive SBIP_PREFIX=stage SBIP_ABSENT='$(ABSENT_LIBRARIES)' SBIP_CC='$(CC) $(CFLAGS)' \
    SBIP_MPIEXEC='$(MPIEXEC)';

# The stage has one layout, whatever folders configure was given. It is installed elsewhere and then moved, since
# the build's path may have a space.
check_DATA = stage
.PHONY: stage
stage: all
	$(AM_V_GEN)draft=$$(mktemp -d) && trap 'rm -rf "$$draft"' EXIT && \
	    $(MAKE) $(AM_MAKEFLAGS) install DESTDIR="$$draft/stage" bindir=/bin libdir=/lib includedir=/include \
	    datadir=/share docdir=/share/doc/$(PACKAGE) mandir=/share/man pkgconfigdir=/lib/pkgconfig >stage.log 2>&1 && \
	    rm -rf stage && mv "$$draft/stage" . || { cat stage.log; false; }
	$(AM_V_at)sed -i -E 's,^(lib|include)dir=.*,\1dir=$${pcfiledir}/../../\1,' stage/lib/pkgconfig/smolyak-bip.pc

clean-local:
	rm -rf stage stage.log
