libinternal_la_SOURCES += \
    src/studies/basis.c src/studies/basis.h \
    src/studies/convergence/convergence.c \
    src/studies/convergence/trial.c src/studies/convergence/trial.h \
    src/studies/diffusion_limit.c \
    src/studies/distance.c src/studies/distance.h \
    src/studies/family.c src/studies/family.h \
    src/studies/focus.c src/studies/focus.h \
    src/studies/frozen.c src/studies/frozen.h \
    src/studies/mesh.c \
    src/studies/multilevel/levels.c src/studies/multilevel/levels.h \
    src/studies/multilevel/multilevel.c \
    src/studies/multilevel/shared_rule.c src/studies/multilevel/shared_rule.h \
    src/studies/normal_distance.c src/studies/normal_distance.h \
    src/studies/pair.c src/studies/pair.h \
    src/studies/portrait/chaos.c \
    src/studies/portrait/densities.c \
    src/studies/portrait/fields.c src/studies/portrait/fields.h \
    src/studies/portrait/portrait.c src/studies/portrait/portrait.h \
    src/studies/portrait/predictions.c \
    src/studies/portrait/signal.c \
    src/studies/small_noise.c \
    src/studies/stability.c \
    src/studies/studies.c \
    src/studies/study.c src/studies/study.h \
    src/studies/testimony.c src/studies/testimony.h \
    src/studies/truncation.c
