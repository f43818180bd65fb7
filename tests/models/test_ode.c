/* The `ode` model, against closed forms and published values. */
#include "problems/ode/radau_table.h"
#include "tests/inference/solve.h"
#include "tests/models/fixture.h"

#define assert_relative(got, want, within) assert_near((got) / (want), 1, within)

#define ROBERTSON                                                                                            \
    "type: ode, states: {a: {initial: 1, rate: -0.04*y1*a + 1e4*b*c},"                                       \
    " b: {initial: 0, rate: 0.04*y1*a - 1e4*b*c - 3e7*b^2}, c: {initial: 0, rate: 3e7*b^2}}, "

static const double one[] = {1};

/* One parameter, whose prior's centre is 1. */
static fixture open_ode(const char *keys) { return open_model_on(keys, 1, 0.5, 1.5); }

static void assert_solves(const char *keys, size_t count, const double *want, double within) {
    fixture f = open_ode(keys);
    assert_int_equal(f.outputs, count);
    const double *got = solve_at(&f, one);
    for (size_t k = 0; k < count; k++) assert_relative(got[k], want[k], within);
    close_model(&f);
}

static void outputs_follow_the_times_as_written(void **state) {
    (void)state;
    const char *keys = "type: ode, states: {u: {initial: 2*v + t, rate: -y1*u}, v: {initial: y1, rate: 2*t}},"
                       "observe: {at: [2, 0, 1, 2], values: [u, v]}, qoi: {at: 1.5, values: u + t}";
    const double want[] = {2 * exp(-2), 5, 2, 1, 2 * exp(-1), 2, 2 * exp(-2), 5, 2 * exp(-1.5) + 1.5};
    assert_solves(keys, 9, want, 1e-10);
    assert_solves("type: ode, states: {u: {initial: 3, rate: 1/t}}, qoi: {at: 0, values: u}", 1,
                  (double[]){3}, 0);
    fixture f = open_model(keys, 2);
    assert_string_equal(f.model.qoi_names[0], "u + t at t = 1.5");
    assert_true(!f.model.ignores[0] && f.model.ignores[1]);
    close_model(&f);
}

/* Beside a constant of size 1: an oscillator, and a logistic curve from 0, each in units of `scale`. */
static void accuracy_holds_at_any_scale(void **state) {
    (void)state;
    for (int digits = 4; digits <= 12; digits += 4)
        for (int power = -60; power <= 60; power += 20) {
            const double scale = pow(10, power);
            text t = {0};
            append(&t,
                   "type: ode, accuracy: 1e-%d, states: {big: {initial: 1, rate: 0},"
                   " u: {initial: 0, rate: 3*(1 - (u/%g)^2)*%g}}, observe: {at: [0.5, 2], values: u}",
                   digits, scale, scale);
            assert_solves(t.chars, 2, (double[]){scale * tanh(1.5), scale * tanh(6)}, pow(10, -digits));
            t.length = 0;
            append(&t,
                   "type: ode, accuracy: 1e-%d, states: {u: {initial: 1, rate: -v/%g},"
                   " v: {initial: 0, rate: %g*u}}, observe: {at: 7, values: [u, v]}",
                   digits, scale, scale);
            assert_solves(t.chars, 2, (double[]){cos(7), scale * sin(7)}, pow(10, -digits));
            sbip_arena_free(&t.arena);
        }
}

static void a_trough_keeps_its_digits(void **state) {
    (void)state;
    assert_solves("type: ode, states: {u: {initial: 1, rate: (t - 7)*u}}, observe: {at: [7, 14], values: u}",
                  2, (double[]){exp(-24.5), 1}, 1e-10);
}

/* Each trough is far below the depth that a first pass gives a state. */
static void a_population_recovers_from_any_trough(void **state) {
    (void)state;
    assert_solves("type: ode, states: {u: {initial: 1, rate: (t - 25)*u}}, observe: {at: 50, values: u}", 1,
                  one, 1e-8);
    /* Beside a stiff state, whose method takes long steps. */
    assert_solves("type: ode, states: {c: {initial: 0, rate: 1}, u: {initial: 1, rate: (c - 15)*u},"
                  " fast: {initial: 0, rate: 1e6*(c - fast)}}, observe: {at: 30, values: u}",
                  1, one, 1e-8);
    /* Two that feed each other, so that neither grows by its own rate. */
    assert_solves("type: ode, states: {e: {initial: 1, rate: (t + 5)*i - 20*e},"
                  " i: {initial: 1, rate: (t + 5)*e - 20*i}}, observe: {at: 30, values: i}",
                  1, one, 1e-8);
    /* Past the steps after which other states may err by the rounding of their peaks. */
    assert_solves("type: ode, states: {u: {initial: 1, rate: -50*sin(t)*u}}, observe: {at: "
                  "188.4955592153876, values: u}",
                  1, one, 1e-7);
    /* Lotka and Volterra's invariant, through troughs of 1e-40. */
    assert_solves("type: ode, states: {u: {initial: 100, rate: (1 - v)*u}, v: {initial: 1, rate: (u - 1)*v}},"
                  " observe: {at: 250, values: u - log(u) + v - log(v)}",
                  1, (double[]){101 - log(100)}, 1e-8);
}

static void a_logarithm_gets_the_digits_of_a_vanishing_state(void **state) {
    (void)state;
    assert_solves("type: ode, states: {u: {initial: 1, rate: -5*u}}, observe: {at: [1, 20, 100], values: [u "
                  "+ 1, log(u)]}",
                  6, (double[]){1 + exp(-5), -5, 1, -100, 1, -500}, 1e-9);
}

static void so_does_any_output_that_magnifies_it(void **state) {
    (void)state;
    assert_solves(
        "type: ode, states: {u: {initial: 1, rate: -5*u}}, observe: {at: 20, values: log(u + 1e-30)}", 1,
        (double[]){log(1e-30)}, 1e-9);
    /* The tank runs dry at t = 2, and has no digits to keep. */
    assert_solves("type: ode, states: {u: {initial: 1, rate: -5*u}, tank: {initial: 1, rate: -sqrt(tank)}},"
                  " observe: {at: 20, values: u^0.05}",
                  1, (double[]){exp(-5)}, 1e-9);
}

/* z is nothing but rounding, and u' is when u is small: e^-u = 1 - (1 - 1/e) e^-t. */
static void rounding_does_not_stall_the_steps(void **state) {
    (void)state;
    assert_solves(
        "type: ode, max_steps: 2000, states: {u: {initial: 1, rate: -u/10}, v: {initial: 3, rate: -v/10},"
        " z: {initial: 0, rate: v - 3*u}}, observe: {at: 10, values: u + z}",
        1, (double[]){exp(-1)}, 1e-10);
    assert_solves("type: ode, states: {u: {initial: 1, rate: 1 - exp(u)}},"
                  "observe: {at: [2, 60], values: 1 + u}",
                  2, (double[]){1 - log1p(expm1(-1) * exp(-2)), 1}, 1e-10);
    assert_solves(
        "type: ode, states: {u: {initial: 1, rate: 1e6*(1 - exp(u - v))}, v: {initial: 1, rate: -v}},"
        "observe: {at: [10, 60], values: 1 + v}",
        2, (double[]){1 + exp(-10), 1}, 1e-10);
}

static void a_pulse_is_found_and_crossed(void **state) {
    (void)state;
    assert_solves(
        "type: ode, states: {u: {initial: 0, rate: (t > 5)*(t < 5.1) - u}}, observe: {at: 9, values: u}", 1,
        (double[]){exp(-3.9) - exp(-4)}, 1e-9);
    assert_solves("type: ode, states: {u: {initial: 0, rate: 1e7*((t > 5) - u)}, v: {initial: 0, rate: u}},"
                  "observe: {at: 9, values: [u, v]}",
                  2, (double[]){1, 4 - 1e-7}, 1e-9);
}

static void assert_ends_at(const char *states, double accuracy, double want) {
    text t = {0};
    append(&t, "type: ode, accuracy: %g, max_steps: 20000, states: {%s}, observe: {at: 10, values: 1 + a}",
           accuracy, states);
    assert_solves(t.chars, 1, (double[]){1 + want}, 10 * accuracy);
    sbip_arena_free(&t.arena);
}

/* a is held at 1 until t = 3, and then grows freely. */
static void stiffness_may_end(void **state) {
    (void)state;
    for (int digits = 4; digits <= 10; digits += 3) {
        const double accuracy = pow(10, -digits);
        assert_ends_at("a: {initial: 1, rate: 1 - 1e12*(t < 3)*(a - 1)}", accuracy, 8);
        assert_ends_at("a: {initial: 1, rate: 0.01 - 1e9*(t < 3)*(a - 1)}", accuracy, 1.07);
        assert_ends_at("a: {initial: 1, rate: 1 - 1e12*(c < 3)*(a - 1)}, c: {initial: 0, rate: 1}", accuracy,
                       8);
        assert_ends_at("a: {initial: 1, rate: 0.01 - 1e14*(t < 2.137)*(a - 1)}", accuracy, 1.07863);
        /* The hold on a + b ends, but the Jacobian's diagonal hardly changes. */
        assert_ends_at("a: {initial: 1, rate: 1 + 1e12*(b - a) - 1e11*(t < 3)*(a - 1)}, b: {initial: 1, "
                       "rate: 1 + 1e12*(a - b)}",
                       accuracy, 8);
        /* With k = exp(-r (t - 3)) r, a(10) = 8 - gamma / r. */
        assert_ends_at("a: {initial: 1, rate: '1 - min(1e12, 1e4*exp(min(100, 1e4*(3 - t))))*(a - 1)'}",
                       accuracy, 8 - 0.57721566490153286e-4);
        /* A stop at 1, which a leaves when the push turns. */
        assert_ends_at("a: {initial: 1, rate: '(3 - t)/49 - 1e12*max(a - 1, 0)'}", accuracy, 0.5);
        /* A pause, in which b gathers the area of a triangle. */
        assert_ends_at(
            "b: {initial: 1, rate: 1 - 1e12*(abs(t - 3.02) > 0.015)*(b - 1)}, a: {initial: 0, rate: b - 1}",
            accuracy, 0.00045);
    }
}

static void stiffness_may_begin(void **state) {
    (void)state;
    assert_ends_at("a: {initial: 1, rate: 1 - 1e12*(t > 3)*(a - 2)}", 1e-10, 2);
    assert_ends_at("b: {initial: 1, rate: 1 - 1e12*(c > 3)*(b - 2)}, c: {initial: 0, rate: 1}, a: {initial: "
                   "0, rate: 1e12*(c > 3)*(b - 2)}",
                   1e-10, 9);
}

/* Michaelis and Menten's substrate runs out, or settles where its uptake meets the supply. */
static void a_saturated_rate_stops_at_zero(void **state) {
    (void)state;
    for (int digits = 1; digits <= 10; digits += 3)
        for (int power = 5; power <= 13; power += 2) {
            text t = {0};
            append(&t,
                   "type: ode, accuracy: 1e-%d, states: {s: {initial: 1, rate: -s/(1e-%d + s)},"
                   " fed: {initial: 1, rate: 1 - 1.5*fed/(1e-%d + fed)}, hill: {initial: -3, rate: "
                   "hill^2/(1e-%d + hill^2)}},"
                   "observe: {at: 10, values: [1 + s, 1e%d*fed, 1 + hill]}",
                   digits, power, power, 2 * power + 2, power);
            assert_solves(t.chars, 3, (double[]){1, 2, 1}, pow(10, -digits));
            sbip_arena_free(&t.arena);
        }
}

/* Rates with a smooth dip, a kink, a cusp and a jump at 0. */
static void other_rates_cross_zero(void **state) {
    (void)state;
    assert_ends_at("a: {initial: -1, rate: (1 + a^2)/5}", 1e-10, tan(2 - M_PI / 4));
    assert_ends_at("a: {initial: -1, rate: (1 + abs(a))/5}", 1e-10, exp(2) / 2 - 1);
    assert_ends_at("a: {initial: -1, rate: 0.4*(1 - log(2))*(1 + sqrt(abs(a)))}", 1e-9, 1);
    assert_ends_at("a: {initial: -1, rate: 1 + (a > 0)}", 1e-10, 18);
}

static void a_vanished_state_keeps_its_roots(void **state) {
    (void)state;
    assert_solves("type: ode, max_steps: 2000, states: {s: {initial: 1, rate: -1e6*s}, p: {initial: 0, rate: "
                  "s^1.5 - p/1000}},"
                  "observe: {at: [10, 1000], values: p + s^1.5}",
                  2, (double[]){exp(-0.01) / (1.5e6 - 1e-3), exp(-1) / (1.5e6 - 1e-3)}, 1e-10);
    assert_ends_at("level: {initial: 1, rate: -sqrt(level)}, a: {initial: 0, rate: level}", 1e-10, 2.0 / 3);

    fixture f = open_ode("type: ode, states: {s: {initial: 1, rate: -1}, p: {initial: 0, rate: s^1.5 - p}}, "
                         "observe: {at: 2, values: p}");
    double output;
    assert_fails(f.model.solve(f.workspace, 1, one, &output, &err), SBIP_FAILED,
                 "the rate of p is not finite at t = 1, where s = ");
    close_model(&f);
}

/* Its starts cover a whole step, finely enough to fall into any gap between the stages that is 4% wider. */
static void the_shortest_promised_pulse_is_found(void **state) {
    (void)state;
    fixture f = open_ode("type: ode, states: {u: {initial: 0, rate: (t > y1)*(t < y1 + 10/450)}}, observe: "
                         "{at: 10, values: u}");
    for (int i = 0; i < 100; i++) assert_relative(*solve_at(&f, (double[]){1 + 8e-4 * i}), 10.0 / 450, 1e-9);
    close_model(&f);
}

/* Prothero and Robinson's problem has the solution 2 + sin t at any stiffness. */
static void stiffness_is_found_unaided(void **state) {
    (void)state;
    for (int power = 0; power <= 12; power += 2) {
        text t = {0};
        append(&t,
               "type: ode, max_steps: 10000, states: {u: {initial: 2, rate: cos(t) - 1e%d*(u - 2 - sin(t))}},"
               "observe: {at: [1, 1.000000001, 10], values: u}",
               power);
        assert_solves(t.chars, 3, (double[]){2 + sin(1), 2 + sin(1.000000001), 2 + sin(10)}, 1e-10);
        sbip_arena_free(&t.arena);
    }
}

/* ROBER and VDPOL of the Bari Test Set for IVP Solvers. */
static void stiff_problems_match_published_values(void **state) {
    (void)state;
    assert_solves(ROBERTSON "observe: {at: 1e11, values: [a, b, c]}", 3,
                  (double[]){0.2083340149701255e-7, 0.8333360770334713e-13, 0.9999999791665050}, 1e-10);
    assert_solves(
        "type: ode, states: {u: {initial: 2, rate: v}, v: {initial: 0, rate: 1e6*((1 - u^2)*v - u)}},"
        "observe: {at: 2, values: [u, v]}",
        2, (double[]){1.706167732170483, -0.8928097010247975}, 1e-10);
}

/* A integrates c^k exactly, its modes add up to it, and the shapes' slopes differentiate c^(k + 1). */
static void the_radau_table_is_exact(void **state) {
    (void)state;
    const sbip_radau_table *table = sbip_radau_coefficients();
    for (int k = 0; k < 2 * SBIP_STAGES - 1; k++)
        for (size_t i = k < SBIP_STAGES ? 0 : SBIP_STAGES - 1; i < SBIP_STAGES; i++) {
            double integral = 0, slope = 0;
            for (size_t j = 0; j < SBIP_STAGES; j++) {
                integral += table->integral[i][j] * pow(table->node[j], k);
                slope += table->first_slope[j] * pow(table->node[j], k + 1);
            }
            assert_near(integral, pow(table->node[i], k + 1) / (k + 1), 2e-15);
            if (k < SBIP_STAGES) assert_near(slope, k == 0, 1e-13);
        }
    for (size_t i = 0; i < SBIP_STAGES; i++)
        for (size_t j = 0; j < SBIP_STAGES; j++) {
            double complex entry = 0;
            for (size_t m = 0; m < SBIP_STAGE_MODES; m++)
                entry += table->from_modes[i][m] * table->eigenvalue[m] * table->to_modes[m][j];
            assert_near(creal(entry), table->integral[i][j], 1e-11);
        }
}

/* Kaps' problem has the solution (e^-2t, e^-t) at any stiffness. Here u is in units of `scale`. */
static void a_nonlinear_stiff_system_holds_its_accuracy(void **state) {
    (void)state;
    for (int digits = 3; digits <= 12; digits += 3)
        for (int power = 2; power <= 10; power += 4)
            for (int units = -40; units <= 40; units += 40) {
                const double scale = pow(10, units);
                text t = {0};
                append(&t,
                       "type: ode, accuracy: 1e-%d, max_steps: 3000, states: {u: {initial: %g, rate: -2*u + "
                       "1e%d*(%g*v^2 - u)},"
                       " v: {initial: 1, rate: u/%g - v - v^2}}, observe: {at: [0.7, 6], values: [u, v]}",
                       digits, scale, power, scale, scale);
                assert_solves(t.chars, 4, (double[]){scale * exp(-1.4), exp(-0.7), scale * exp(-12), exp(-6)},
                              pow(10, -digits));
                sbip_arena_free(&t.arena);
            }
}

/* u_i' = n^2 (u_i-1 - 2 u_i + u_i+1), with a parameter for each start. sin(2 pi i / n) is a mode, and its
 * middle state is nothing but rounding. */
static void heat_flows_through_many_states(void **state) {
    (void)state;
    enum { CELLS = 120 };
    text t = {0};
    double y[CELLS];
    append(&t, "type: ode, max_steps: 3000, observe: {at: 0.3, values: [u10, u30]}, states: {");
    for (int i = 1; i < CELLS; i++) {
        append(&t, "u%d: {initial: y%d, rate: %d*(%d*u%d - 2*u%d + %d*u%d)/10}, ", i, i, CELLS * CELLS, i > 1,
               i > 1 ? i - 1 : i, i, i + 1 < CELLS, i + 1 < CELLS ? i + 1 : i);
        y[i - 1] = sin(2 * M_PI * i / CELLS);
    }
    append(&t, "}");
    fixture f = open_model(t.chars, CELLS - 1);
    const double *got = solve_at(&f, y), decay = exp(-0.03 * pow(2 * CELLS * sin(M_PI / CELLS), 2));
    assert_relative(got[0], decay / 2, 1e-10);
    assert_relative(got[1], decay, 1e-10);
    close_model(&f);
    sbip_arena_free(&t.arena);
}

/* u = exp(-y t) + a transient, and the methods difference over 2^-24. */
static void differences_give_the_derivative(void **state) {
    (void)state;
    const char *const keys[] = {
        "type: ode, states: {u: {initial: 1, rate: -y1*u}}, observe: {at: 2, values: u}",
        "type: ode, states: {v: {initial: 1, rate: -y1*v}, u: {initial: 0, rate: 1e6*(v - u) - y1*v}},"
        "observe: {at: 2, values: u}"};
    const double within[] = {1e-6, 1e-5}, shift = 0x1p-24;
    for (size_t k = 0; k < 2; k++) {
        fixture f = open_ode(keys[k]);
        for (int i = 0; i < 20; i++) {
            const double y = 0.5 + i / 20.0, shifted = y + shift;
            assert_relative((*solve_at(&f, &shifted) - *solve_at(&f, &y)) / shift, -2 * exp(-2 * y),
                            within[k]);
        }
        close_model(&f);
    }
}

static void a_point_ignores_its_batch(void **state) {
    (void)state;
    const double y[] = {0.6, 1e-9, 1.4, 0.6};
    double batch[4][2];
    fixture f = open_ode(ROBERTSON "observe: {at: [1, 400], values: b}");
    assert_ok(f.model.solve(f.workspace, 4, y, batch[0], &err));
    close_model(&f);
    for (size_t i = 0; i < 4; i++) {
        f = open_ode(ROBERTSON "observe: {at: [1, 400], values: b}");
        assert_memory_equal(solve_at(&f, y + i), batch[i], sizeof batch[i]);
        close_model(&f);
    }
}

static void failures_name_the_point_and_the_time(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"initial: 1, rate: y1*u^2", "u", "blows up at t = 0.8,"},
        {"initial: 1, rate: 1/(y1 - t)", "u", "at t = 1.25,"},
        {"initial: 1, rate: 1/(t*t - 2*y1)", "u", "blows up at t = 1.58"},
        {"initial: 1, rate: 1e20*(t > y1)*(2 - u)", "u",
         "faster than the digits of t can follow at t = 1.25,"},
        {"initial: y1, rate: -u/(1e-20 + u)", "u", "faster than the digits of t can follow at t = 1.25,"},
        {"initial: 1, rate: -y1/u", "u", "t = 0.4"},
        {"initial: 1, rate: 1500*y1*(t - 1)*u", "u", "u falls below 1e-290 and grows again"},
        {"initial: 1, rate: sqrt(y1 - t)", "u", "the rate of u is not finite at t = 1.25,"},
        {"initial: log(-y1), rate: 1", "u", "the initial value of u is not finite"},
        {"initial: 1, rate: -y1", "log(u)", "the output 'log(u)' is not finite at t = 2"},
        {"initial: 1, rate: cos(1e7*t)", "u", "max_steps = 20000 steps reach only t = "},
    };
    for (size_t k = 0; k < SBIP_COUNT(cases); k++) {
        text t = {0};
        append(&t, "type: ode, max_steps: 20000, states: {u: {%s}}, observe: {at: 2, values: %s}",
               cases[k][0], cases[k][1]);
        fixture f = open_ode(t.chars);
        double output;
        sbip_error error;
        assert_int_equal(f.model.solve(f.workspace, 1, (double[]){1.25}, &output, &error), SBIP_FAILED);
        assert_contains(error.message, "(1.25)");
        assert_contains(error.message, cases[k][2]);
        const sbip_posedness posedness = check_model(&f);
        assert_contains(posedness.reason, "the solve at the prior's centre fails");
        close_model(&f);
        sbip_arena_free(&t.arena);
    }
}

static void bad_settings_are_refused(void **state) {
    (void)state;
#define STATE(name) "type: ode, states: {" name ": {initial: 1, rate: 1}}"
    assert_refused("type: ode, states: [u]", 1, "a map from each state's name");
    assert_refused(STATE("t"), 1, "t is the time");
    assert_refused(STATE("y1"), 1, "y1 is a parameter too");
    assert_refused(STATE("exp"), 1, "formulas use exp");
    assert_refused(STATE("2u"), 1, "does not start with a digit");
    assert_refused(STATE("u"), 1, "neither observations nor");
    assert_refused(STATE("u") ", accuracy: 0", 1, "relative accuracy");
    assert_refused(STATE("u") ", observe: {at: [1, -1], values: u}", 1, "before the start");
    assert_refused(STATE("u") ", observe: {at: 1}", 1, "values");
    assert_refused(STATE("u") ", observe: {at: 1, values: w}", 1, "unknown name w");
    assert_refused("type: ode, states: {u: {initial: 1}}", 1, "rate");
    assert_refused("type: ode, states: {u: {initial: v, rate: 1}, v: {initial: u, rate: 1}}", 1,
                   "depends on itself");
    sbip_settings *settings;
    sbip_problem *problem;
    assert_ok(sbip_settings_parse("{model: {" STATE("u") "}, parameters: [{name: t}]}", &settings, &err));
    assert_fails(sbip_problem_new(settings, NULL, &problem, &err), SBIP_BAD_INPUT, "the parameter t");
    sbip_settings_free(settings);
}

static void only_a_linear_system_is_proven(void **state) {
    (void)state;
    static const struct {
        const char *rate;
        bool is_linear;
    } cases[] = {
        {"-(u - 1e-3*sin(t))/(2*y1^2) * exp(-y1) ", true},
        {"1.5E+0 - - u*pi", true},
        {"-u*sqrt(2)/(3 - 1) + 2^-0.5*max(1, (2 > 1))", true},
        {"abs(t - 0.5)", false},
        {"2^sqrt(y1)", false},
        {"-u*u", false},
        {"-u^2", false},
        {"sin(u)", false},
        {"-u/exp(u)", false},
        {"u/(y1 - 0.7)", false},
        {"u*(y1 > 0.7)", false},
        {"u > 0", false},
        {"abs(y1 - 1)", false},
        {"(y1 - 0.7)^0.5", false},
        {"(y1 - 0.7)^2^0.25", false},
        {"(y1 - 0.7)^-1", false},
    };
    for (size_t k = 0; k < SBIP_COUNT(cases); k++) {
        text t = {0};
        append(&t, "type: ode, states: {u: {initial: 1, rate: '%s'}}, qoi: {at: 1, values: u^2}",
               cases[k].rate);
        fixture f = open_ode(t.chars);
        assert_int_equal(check_model(&f).verdict, cases[k].is_linear ? SBIP_WELL_POSED : SBIP_UNPROVEN);
        assert_int_equal(f.model.is_analytic, cases[k].is_linear);
        close_model(&f);
        sbip_arena_free(&t.arena);
    }
}

static void the_cost_follows_the_steps(void **state) {
    (void)state;
#define OSCILLATOR "type: ode, states: {u: {initial: 1, rate: -v}, v: {initial: 0, rate: u}}, "
    fixture brief = open_ode(OSCILLATOR "qoi: {at: 100, values: u}"),
            lasting = open_ode(OSCILLATOR "qoi: {at: 1000, values: u}");
    assert_near(lasting.model.cost / brief.model.cost, 10, 1);
    close_model(&brief);
    close_model(&lasting);
}

/* u(1) = y / e + noise of 0.1, with y ~ N(0, 1): the posterior is normal. */
static void a_normal_prior_gives_the_conjugate_posterior(void **state) {
    (void)state;
    const run r =
        solve("{model: {type: ode, states: {u: {initial: y1, rate: -u}}, observe: {at: 1, values: u}},"
              "parameters: {count: 1, normal: {mean: 0, std: 1}}, data: [0.3], noise: {std: 0.1},"
              "method: {tolerance: 1e-5}}");
    const double precision = 1 + 100 * exp(-2);
    assert_near(r.result->parameters.mean[0], 30 * exp(-1) / precision, 1e-5);
    assert_near(r.result->parameters.std[0], 1 / sqrt(precision), 3e-5);
    finish(r);
}

/* u(1) = sqrt(edge - k), with k standard normal, has no value past the edge. */
static run run_to_an_edge(double edge, const char *data, size_t threads) {
    char yaml[400];
    snprintf(yaml, sizeof yaml,
             "model: {type: ode, states: {u: {initial: 0, rate: sqrt(%g - k)}}, observe: {at: [1, 1], "
             "values: u}}\n"
             "parameters: [{name: k, normal: {}}]\n%s",
             edge, data);
    return try_run(yaml, NULL, &(sbip_control){.threads = threads});
}

static void a_failure_far_from_the_posterior_is_passed_over(void **state) {
    (void)state;
    enum { POINTS = 20000 };
    double mass = 0, moment = 0;
    for (size_t i = 0; i < POINTS; i++) {
        const double k = -4 + 8 * ((double)i + 0.5) / POINTS,
                     weight =
                         exp(-k * k / 2 - pow((sqrt(4 - k) - 2.1) / 0.05, 2)) * 8 / POINTS / sqrt(2 * M_PI);
        mass += weight;
        moment += weight * k;
    }
    const char *data = "data: [2.1, 2.1]\nnoise: {std: 0.05}";
    const run single = run_to_an_edge(4, data, 1), shared = run_to_an_edge(4, data, 3);
    assert_int_equal(single.status, SBIP_OK);
    assert_contains(single.result->route, "the model failed at");
    assert_near(single.result->log_evidence, log(mass), 1e-3);
    assert_near(single.result->parameters.mean[0], moment / mass, 1e-3);
    assert_near(shared.result->log_evidence, single.result->log_evidence, 0);
    assert_string_equal(shared.result->route, single.result->route);
    assert_int_equal(shared.result->solves, single.result->solves);
    finish(single);
    finish(shared);
}

static void a_failure_that_could_matter_ends_the_run(void **state) {
    (void)state;
    static const struct {
        double edge;
        const char *data;
    } cases[] = {{2, "data: [1.5, 1.5]\nnoise: {std: 0.05}"},  /* well inside the prior */
                 {4, "data: [2.1, 2.1]\nnoise: {std: 1}"},     /* in the posterior's tail */
                 {4, "data: [0.1, 0.1]\nnoise: {std: 0.1}"},   /* at the posterior itself */
                 {4, "data: [1.6, 2.6]\nnoise: {std: 0.05}"}}; /* where a better fit may lie */
    for (size_t k = 0; k < SBIP_COUNT(cases); k++) {
        const run r = run_to_an_edge(cases[k].edge, cases[k].data, 0);
        assert_int_equal(r.status, SBIP_FAILED);
        assert_contains(r.error.message, "the rate of u is not finite");
        finish(r);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_follow_the_times_as_written),
        cmocka_unit_test(accuracy_holds_at_any_scale),
        cmocka_unit_test(a_trough_keeps_its_digits),
        cmocka_unit_test(a_population_recovers_from_any_trough),
        cmocka_unit_test(a_logarithm_gets_the_digits_of_a_vanishing_state),
        cmocka_unit_test(so_does_any_output_that_magnifies_it),
        cmocka_unit_test(rounding_does_not_stall_the_steps),
        cmocka_unit_test(a_pulse_is_found_and_crossed),
        cmocka_unit_test(stiffness_may_end),
        cmocka_unit_test(stiffness_may_begin),
        cmocka_unit_test(a_saturated_rate_stops_at_zero),
        cmocka_unit_test(other_rates_cross_zero),
        cmocka_unit_test(a_vanished_state_keeps_its_roots),
        cmocka_unit_test(the_shortest_promised_pulse_is_found),
        cmocka_unit_test(stiffness_is_found_unaided),
        cmocka_unit_test(stiff_problems_match_published_values),
        cmocka_unit_test(the_radau_table_is_exact),
        cmocka_unit_test(a_nonlinear_stiff_system_holds_its_accuracy),
        cmocka_unit_test(heat_flows_through_many_states),
        cmocka_unit_test(differences_give_the_derivative),
        cmocka_unit_test(a_point_ignores_its_batch),
        cmocka_unit_test(failures_name_the_point_and_the_time),
        cmocka_unit_test(bad_settings_are_refused),
        cmocka_unit_test(only_a_linear_system_is_proven),
        cmocka_unit_test(the_cost_follows_the_steps),
        cmocka_unit_test(a_normal_prior_gives_the_conjugate_posterior),
        cmocka_unit_test(a_failure_far_from_the_posterior_is_passed_over),
        cmocka_unit_test(a_failure_that_could_matter_ends_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
