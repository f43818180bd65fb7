/* The main job: check, integrate, report. */
#ifndef SBIP_INFERENCE_RUN_H
#define SBIP_INFERENCE_RUN_H

#include "inference/target/answer.h"
#include "inference/target/pardon.h"

/* `control` may be NULL. */
sbip_job sbip_job_for(const sbip_problem *problem, const sbip_control *control);

/* A run, kept open so that more can be asked of its model. Set the job, and leave the rest zero. */
typedef struct {
    sbip_job job;
    sbip_arena arena;
    sbip_full_model full;
    sbip_pardons pardons;
    sbip_answer answer;
    bool needs_no_advice; /* the cause of a shortfall says what to do */
} sbip_inquiry;

/* As sbip_run. Free the inquiry whatever the outcome. */
sbip_status sbip_inquire(sbip_inquiry *inquiry, const sbip_problem *problem, sbip_result **result,
                         sbip_error *err);
void sbip_inquiry_free(sbip_inquiry *inquiry);

#endif
