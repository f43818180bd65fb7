libinternal_la_SOURCES += \
    src/inference/besov/blocks.c src/inference/besov/blocks.h \
    src/inference/besov/closed_form.c src/inference/besov/closed_form.h \
    src/inference/besov/columns.c src/inference/besov/columns.h \
    src/inference/besov/gibbs.c \
    src/inference/besov/map.c src/inference/besov/map.h \
    src/inference/besov/mixture.c src/inference/besov/mixture.h \
    src/inference/besov/newton.c src/inference/besov/newton.h \
    src/inference/besov/regression.c src/inference/besov/regression.h \
    src/inference/besov/rto.c \
    src/inference/besov/sampler.h \
    src/inference/besov/slice.c \
    src/inference/besov/transform.c src/inference/besov/transform.h \
    src/inference/besov/walk.c src/inference/besov/walk.h \
    src/inference/blend/blend.c src/inference/blend/blend.h \
    src/inference/blend/bump.c src/inference/blend/bump.h \
    src/inference/blend/learn.c src/inference/blend/learn.h \
    src/inference/chains/chains.c src/inference/chains/chains.h \
    src/inference/chains/ledger.c src/inference/chains/ledger.h \
    src/inference/chains/metropolis.c src/inference/chains/metropolis.h \
    src/inference/chains/mixing.c src/inference/chains/mixing.h \
    src/inference/fixed_grid.c \
    src/inference/method.h \
    src/inference/method_auto.c \
    src/inference/method_besov.c \
    src/inference/method_gaussian.c \
    src/inference/method_mcmc.c \
    src/inference/method_sampling.c \
    src/inference/method_smolyak.c \
    src/inference/methods.c \
    src/inference/result.c src/inference/result.h \
    src/inference/rounding.c src/inference/rounding.h \
    src/inference/routes/cell.c src/inference/routes/cell.h \
    src/inference/routes/constants.c src/inference/routes/constants.h \
    src/inference/routes/direct.c src/inference/routes/direct.h \
    src/inference/routes/grid_route.c src/inference/routes/grid_route.h \
    src/inference/routes/grid_tails.c \
    src/inference/routes/hidden.c src/inference/routes/hidden.h \
    src/inference/routes/race.c \
    src/inference/routes/route.h \
    src/inference/routes/route_blend.c \
    src/inference/routes/route_mapped_grid.c \
    src/inference/routes/route_sobol.c \
    src/inference/routes/route_sparse_grid.c \
    src/inference/routes/route_subdivision.c \
    src/inference/routes/schedule.c src/inference/routes/schedule.h \
    src/inference/run.c src/inference/run.h \
    src/inference/stand_in/fitting.c src/inference/stand_in/fitting.h \
    src/inference/stand_in/greedy.c src/inference/stand_in/greedy.h \
    src/inference/stand_in/hull.c src/inference/stand_in/hull.h \
    src/inference/stand_in/interpolated.c src/inference/stand_in/interpolated.h \
    src/inference/stand_in/interpolation.c src/inference/stand_in/interpolation.h \
    src/inference/stand_in/local.c \
    src/inference/stand_in/posterior_audit.c src/inference/stand_in/posterior_audit.h \
    src/inference/stand_in/reduced.c src/inference/stand_in/reduced.h \
    src/inference/stand_in/regression.c src/inference/stand_in/regression.h \
    src/inference/stand_in/scouts.c src/inference/stand_in/scouts.h \
    src/inference/stand_in/sharpen.c \
    src/inference/stand_in/subspace.c src/inference/stand_in/subspace.h \
    src/inference/stand_in/surrogate.c src/inference/stand_in/surrogate.h \
    src/inference/stand_in/zoom.c \
    src/inference/survey/census.c src/inference/survey/census.h \
    src/inference/survey/chart.c src/inference/survey/chart.h \
    src/inference/survey/chart_map.c \
    src/inference/survey/chart_shapes.c \
    src/inference/survey/descent.c src/inference/survey/descent.h \
    src/inference/survey/dips.c src/inference/survey/dips.h \
    src/inference/survey/fit.c \
    src/inference/survey/gaps.c src/inference/survey/gaps.h \
    src/inference/survey/guards.c src/inference/survey/guards.h \
    src/inference/survey/holes.c src/inference/survey/holes.h \
    src/inference/survey/laplace.c src/inference/survey/laplace.h \
    src/inference/survey/least_squares.c src/inference/survey/least_squares.h \
    src/inference/survey/linearisation.c \
    src/inference/survey/modes.c src/inference/survey/modes.h \
    src/inference/survey/pool.c src/inference/survey/pool.h \
    src/inference/survey/proposal.c src/inference/survey/proposal.h \
    src/inference/survey/ridge.c src/inference/survey/ridge.h \
    src/inference/survey/shape.c src/inference/survey/shape.h \
    src/inference/survey/survey.c src/inference/survey/survey.h \
    src/inference/survey/truncated_normal.c src/inference/survey/truncated_normal.h \
    src/inference/survey/walkers.c src/inference/survey/walkers.h \
    src/inference/target/answer.h \
    src/inference/target/estimate.c src/inference/target/estimate.h \
    src/inference/target/full_model.c src/inference/target/full_model.h \
    src/inference/target/gaussian.c src/inference/target/gaussian.h \
    src/inference/target/job.c src/inference/target/job.h \
    src/inference/target/moments.c src/inference/target/moments.h \
    src/inference/target/pardon.c src/inference/target/pardon.h \
    src/inference/target/replicates.c src/inference/target/replicates.h \
    src/inference/target/sketch.c src/inference/target/sketch.h \
    src/inference/target/tails.c src/inference/target/tails.h \
    src/inference/target/target.c src/inference/target/target.h
