#include "inference/target/job.h"

#include <math.h>

void sbip_job_report(const sbip_job *job, const char *stage, double error) {
    if (!job->control->progress) return;
    const sbip_progress progress = {stage, job->evaluator.solves, job->evaluations,
                                    isfinite(error) ? error : NAN, job->settings->tolerance};
    job->control->progress(job->control->user, &progress);
}
