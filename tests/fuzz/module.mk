EXTRA_DIST += \
    tests/fuzz/fuzz.h tests/fuzz/gmsh.c tests/fuzz/market.c tests/fuzz/settings.c tests/fuzz/table.c \
    tests/fuzz/run.sh tests/fuzz/seeds

# Needs clang and its runtime. For a longer search: make fuzz FUZZ_FLAGS="-seed=0 -runs=-1 -max_total_time=600"
.PHONY: fuzz
fuzz: config.h
	$(srcdir)/tests/fuzz/run.sh $(srcdir) $(FUZZ_FLAGS)
