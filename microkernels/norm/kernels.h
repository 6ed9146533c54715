#pragma once

#include "microkernels/kernel.h"
