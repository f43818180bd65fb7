EXTRA_DIST += tests/models/fixture.h tests/models/meshes
check_PROGRAMS += \
    tests/models/test_diffusion \
    tests/models/test_formula \
    tests/models/test_gmsh \
    tests/models/test_models \
    tests/models/test_multigrid \
    tests/models/test_ode \
    tests/models/test_operators \
    tests/models/test_proofs \
    tests/models/test_reduced \
    tests/models/test_rte \
    tests/models/test_solvers
