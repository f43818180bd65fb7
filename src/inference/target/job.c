#include "inference/target/job.h"

#include <math.h>

#include "inference/target/sketch.h"

void sbip_job_report(const sbip_job *job, const char *stage, double error) {
    const sbip_progress progress = {stage, job->evaluator.solves, job->evaluations,
                                    isfinite(error) ? error : NAN, job->settings->tolerance};
    sbip_sketch_add_step(job->sketch, &progress);
    if (job->control->progress) job->control->progress(job->control->user, &progress);
}
