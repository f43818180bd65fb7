/* A rank other than 0. The calling thread passes messages, and the others solve. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/parallel.h"
#include "evaluate/evaluator.h"
#include "evaluate/messages.h"
#include "problem/problem.h"

typedef struct model {
    struct model *next;
    sbip_message *blueprint;
    pthread_mutex_t building;
    sbip_problem *problem;      /* built at the first solve */
    sbip_evaluator *evaluators; /* one for each thread */
} model;

typedef struct job {
    struct job *next;
    model *model;
    sbip_message *request;
    double *rows;
    sbip_status status;
    sbip_error cause;
} job;

typedef struct {
    sbip_arena arena;
    const sbip_post *post;
    pthread_mutex_t lock;
    pthread_cond_t work, news; /* for the solvers, and for the calling thread */
    size_t threads, seated, unanswered;
    bool is_dismissed;
    model *models;
    job *waiting, *done;
} rank;

static sbip_status build(model *m, sbip_error *err) {
    const sbip_message *plan = m->blueprint;
    const char *folder = (const char *)plan->body;
    sbip_error cause = {""};
    const sbip_status status =
        sbip_problem_rebuild(folder, folder + strlen(folder) + 1, plan->observations, plan->qois,
                             plan->is_stored ? &plan->digest : NULL, &m->problem, &cause);
    return status == SBIP_OK ? SBIP_OK : sbip_fail(err, status, "on another rank: %s", cause.message);
}

static sbip_status solve(job *j, size_t thread, sbip_error *err) {
    model *m = j->model;
    pthread_mutex_lock(&m->building);
    const sbip_status built = m->problem ? SBIP_OK : build(m, err);
    pthread_mutex_unlock(&m->building);
    SBIP_TRY(built);
    sbip_evaluator *evaluator = &m->evaluators[thread];
    if (!evaluator->model)
        SBIP_TRY(sbip_evaluator_init(evaluator, &m->problem->model, m->problem->prior.names, 1, SIZE_MAX,
                                     NULL, err));
    j->rows = calloc(j->request->count, evaluator->threads.outputs * sizeof *j->rows);
    if (!j->rows) return sbip_fail(err, SBIP_FAILED, "no memory for a batch of solves");
    return sbip_evaluate(evaluator, j->request->count, j->request->body, j->rows, err);
}

static void *keep_solving(void *context) {
    rank *r = context;
    pthread_mutex_lock(&r->lock);
    for (const size_t thread = r->seated++; !r->is_dismissed;) {
        job *j = r->waiting;
        if (!j) {
            pthread_cond_wait(&r->work, &r->lock);
            continue;
        }
        r->waiting = j->next;
        pthread_mutex_unlock(&r->lock);
        j->status = solve(j, thread, &j->cause);
        pthread_mutex_lock(&r->lock);
        j->next = r->done;
        r->done = j;
        pthread_cond_signal(&r->news);
    }
    pthread_mutex_unlock(&r->lock);
    return NULL;
}

static bool answer(rank *r) {
    job *j = r->done;
    r->done = j->next;
    r->unanswered--;
    const sbip_message header = {.kind = SBIP_DONE, .status = j->status, .ticket = j->request->ticket};
    const size_t values = j->request->count * (j->model->blueprint->observations + j->model->blueprint->qois);
    const bool is_sent =
        j->status == SBIP_OK
            ? sbip_message_send(r->post, 0, header, j->rows, values * sizeof *j->rows)
            : sbip_message_send(r->post, 0, header, j->cause.message, strlen(j->cause.message) + 1);
    free(j->rows);
    free(j->request);
    sbip_release(&r->arena, j);
    return is_sent;
}

/* Takes over the message. False if memory has run out. */
static bool obey(rank *r, sbip_message *message) {
    model *m = message->kind == SBIP_BLUEPRINT ? sbip_take(&r->arena, 1, sizeof *m) : NULL;
    sbip_evaluator *evaluators = m ? sbip_take(&r->arena, r->threads, sizeof *evaluators) : NULL;
    job *j = message->kind == SBIP_WORK ? sbip_take(&r->arena, 1, sizeof *j) : NULL;
    if (evaluators) {
        *m = (model){r->models, message, PTHREAD_MUTEX_INITIALIZER, NULL, evaluators};
        r->models = m;
    } else if (j) {
        *j = (job){.next = r->waiting, .model = r->models, .request = message};
        while (j->model->blueprint->model != message->model) j->model = j->model->next;
        r->waiting = j;
        r->unanswered++;
        pthread_cond_signal(&r->work);
    } else {
        r->is_dismissed = message->kind == SBIP_DISMISSAL;
        free(message);
    }
    return evaluators || j || r->is_dismissed;
}

static sbip_status pass_messages(rank *r, sbip_error *err) {
    bool is_sound =
        sbip_message_send(r->post, 0, (sbip_message){.kind = SBIP_HELLO, .count = r->threads}, NULL, 0);
    for (double idle = 0; is_sound && !r->is_dismissed;) {
        size_t from, size;
        void *bytes;
        if (r->done) {
            is_sound = answer(r);
        } else if (r->post->receive(r->post->user, &from, &bytes, &size)) {
            is_sound = obey(r, bytes);
        } else {
            if (r->unanswered == r->threads) idle = INFINITY;
            sbip_doze(&r->news, &r->lock, &idle);
            continue;
        }
        idle = 0;
    }
    return is_sound ? SBIP_OK : sbip_fail(err, SBIP_FAILED, "no memory for a message");
}

sbip_status sbip_cluster_serve(const sbip_post *post, size_t threads, sbip_error *err) {
    rank r = {.post = post,
              .lock = PTHREAD_MUTEX_INITIALIZER,
              .work = PTHREAD_COND_INITIALIZER,
              .news = PTHREAD_COND_INITIALIZER};
    threads = sbip_thread_count(threads);
    pthread_t *solvers = sbip_take(&r.arena, threads, sizeof *solvers);
    SBIP_TRY(sbip_arena_check(&r.arena, "the threads", err));
    sbip_numerics_enter();
    while (r.threads < threads && pthread_create(&solvers[r.threads], NULL, keep_solving, &r) == 0)
        r.threads++;
    pthread_mutex_lock(&r.lock);
    const sbip_status status = pass_messages(&r, err);
    r.is_dismissed = true;
    pthread_cond_broadcast(&r.work);
    pthread_mutex_unlock(&r.lock);
    for (size_t i = 0; i < r.threads; i++) pthread_join(solvers[i], NULL);
    for (model *m = r.models; m; m = m->next) {
        for (size_t i = 0; i < r.threads; i++) sbip_evaluator_free(&m->evaluators[i]);
        sbip_problem_free(m->problem);
        free(m->blueprint);
    }
    sbip_numerics_leave();
    sbip_arena_free(&r.arena);
    return status;
}
