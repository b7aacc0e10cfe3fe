#pragma once

#include "../../bpf/run/Inputs/check.h"

#include <het/catalog.hpp>
