# These kernels give a point the same digits alone as in a tile; problems/operator/width.h says how.
noinst_LTLIBRARIES += libwidths.la
libinternal_la_LIBADD += libwidths.la
libwidths_la_CFLAGS = $(AM_CFLAGS) -ffp-contract=off
libwidths_la_SOURCES = \
    problems/diffusion/displacement.c problems/diffusion/displacement.h \
    problems/diffusion/evolution.c problems/diffusion/evolution.h \
    problems/diffusion/steady.c problems/diffusion/steady.h \
    problems/fem/assembly.c problems/fem/assembly.h \
    problems/operator/lane_band.c \
    problems/operator/lane_ldl.c \
    problems/operator/outputs.c problems/operator/outputs.h \
    problems/operator/series.c problems/operator/series.h \
    problems/operator/system.c problems/operator/system.h \
    problems/operator/width.h \
    problems/rte/sweep.c problems/rte/sweep.h

libinternal_la_SOURCES += \
    problems/analytic.c problems/analytic.h \
    problems/diffusion/diffusion.c problems/diffusion/diffusion.h \
    problems/diffusion/domain.c problems/diffusion/domain.h \
    problems/diffusion/parts.c problems/diffusion/parts.h \
    problems/diffusion/pieces.c problems/diffusion/pieces.h \
    problems/diffusion/posedness.c problems/diffusion/posedness.h \
    problems/diffusion/search.c \
    problems/diffusion/tensor.c problems/diffusion/tensor.h \
    problems/diffusion/truncation.c \
    problems/external/blame.c problems/external/blame.h \
    problems/external/command.c \
    problems/external/decimal.c problems/external/decimal.h \
    problems/external/http.h \
    problems/external/json_config.c problems/external/json_config.h \
    problems/external/keeper.c problems/external/keeper.h \
    problems/external/launch.c problems/external/launch.h \
    problems/external/plugin.c \
    problems/external/procfs.c problems/external/procfs.h \
    problems/external/remote.c problems/external/remote.h \
    problems/external/stall.c problems/external/stall.h \
    problems/external/starter.h \
    problems/external/umbridge.c \
    problems/external/worker.c problems/external/worker.h \
    problems/fem/element.c problems/fem/element.h \
    problems/fem/field.c problems/fem/field.h \
    problems/fem/functionals.c problems/fem/functionals.h \
    problems/fem/locate.c \
    problems/fem/mesh.c problems/fem/mesh.h \
    problems/fem/range.c problems/fem/range.h \
    problems/fem/rim.c problems/fem/rim.h \
    problems/fem/scene.c problems/fem/scene.h \
    problems/fem/simplices.c problems/fem/simplices.h \
    problems/fem/space.c problems/fem/space.h \
    problems/formula_model.c \
    problems/linear/blur.c problems/linear/blur.h \
    problems/linear/linear.c \
    problems/linear_system/bounds.c \
    problems/linear_system/linear_system.c problems/linear_system/linear_system.h \
    problems/linear_system/matrices.c \
    problems/multigrid/aggregation.c problems/multigrid/aggregation.h \
    problems/multigrid/hierarchy.c problems/multigrid/hierarchy.h \
    problems/multigrid/multigrid.c \
    problems/multigrid/rows.c problems/multigrid/rows.h \
    problems/ode/equations.c problems/ode/equations.h \
    problems/ode/integrator.c problems/ode/integrator.h \
    problems/ode/ode.c \
    problems/ode/outputs.c problems/ode/outputs.h \
    problems/ode/radau.c problems/ode/radau.h \
    problems/ode/radau_table.c problems/ode/radau_table.h \
    problems/ode/scales.c problems/ode/scales.h \
    problems/operator/affine.c problems/operator/affine.h \
    problems/operator/cholmod.c \
    problems/operator/dense.c problems/operator/dense.h \
    problems/operator/pattern.c problems/operator/pattern.h \
    problems/operator/rounding.c problems/operator/rounding.h \
    problems/operator/solver.c problems/operator/solver.h \
    problems/operator/umfpack.c \
    problems/parameters.c problems/parameters.h \
    problems/proof/definite.c \
    problems/proof/family.c problems/proof/family.h \
    problems/proof/majorant.c problems/proof/majorant.h \
    problems/proof/norms.c problems/proof/norms.h \
    problems/proof/pencil.c problems/proof/pencil.h \
    problems/proof/subdivision.c \
    problems/proof/witness.c problems/proof/witness.h \
    problems/reduced/basis.c problems/reduced/basis.h \
    problems/reduced/cholesky.c problems/reduced/cholesky.h \
    problems/reduced/galerkin.c problems/reduced/galerkin.h \
    problems/reduced/projection.c problems/reduced/projection.h \
    problems/reduced/reduction.c problems/reduced/reduction.h \
    problems/reduced/snapshot.c problems/reduced/snapshot.h \
    problems/registry.c problems/registry.h \
    problems/rte/bounds.c \
    problems/rte/discretise.c \
    problems/rte/kernels.c problems/rte/kernels.h \
    problems/rte/rte.c problems/rte/rte.h \
    problems/rte/transport.c problems/rte/transport.h \
    problems/verdict.c problems/verdict.h

if HAS_LIBCURL
libinternal_la_SOURCES += problems/external/http.c problems/external/libcurl.c problems/external/libcurl.h
else
libinternal_la_SOURCES += problems/external/http_absent.c
endif
