libinternal_la_SOURCES += \
    src/inference/cell.c src/inference/cell.h \
    src/inference/chart.c src/inference/chart.h \
    src/inference/chart_map.c \
    src/inference/chart_shapes.c \
    src/inference/constants.c src/inference/constants.h \
    src/inference/direct.c src/inference/direct.h \
    src/inference/estimate.c src/inference/estimate.h \
    src/inference/fit.c \
    src/inference/fixed_grid.c \
    src/inference/full_model.c src/inference/full_model.h \
    src/inference/grid_route.c src/inference/grid_route.h \
    src/inference/interpolated.c src/inference/interpolated.h \
    src/inference/job.c src/inference/job.h \
    src/inference/least_squares.c src/inference/least_squares.h \
    src/inference/linear_model.c \
    src/inference/method.h \
    src/inference/method_auto.c \
    src/inference/method_smolyak.c \
    src/inference/methods.c \
    src/inference/modes.c src/inference/modes.h \
    src/inference/moments.c src/inference/moments.h \
    src/inference/posterior_audit.c src/inference/posterior_audit.h \
    src/inference/proposal.c src/inference/proposal.h \
    src/inference/race.c \
    src/inference/reduced.c src/inference/reduced.h \
    src/inference/result.c src/inference/result.h \
    src/inference/route.h \
    src/inference/route_mapped_grid.c \
    src/inference/route_sobol.c \
    src/inference/route_sparse_grid.c \
    src/inference/route_subdivision.c \
    src/inference/run.c \
    src/inference/shape.c src/inference/shape.h \
    src/inference/subspace.c src/inference/subspace.h \
    src/inference/surrogate.c src/inference/surrogate.h \
    src/inference/survey.c src/inference/survey.h \
    src/inference/target.c src/inference/target.h \
    src/inference/truncated_normal.c src/inference/truncated_normal.h
