/* The whole public API of libsmolyak-bip. */
#ifndef SMOLYAK_BIP_H
#define SMOLYAK_BIP_H

#include <smolyak-bip/cluster.h>
#include <smolyak-bip/model.h>
#include <smolyak-bip/problem.h>
#include <smolyak-bip/quadrature.h>
#include <smolyak-bip/report.h>
#include <smolyak-bip/settings.h>
#include <smolyak-bip/status.h>
#include <smolyak-bip/study.h>

#endif
