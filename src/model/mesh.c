#include "model/mesh.h"

DEFINE_RECORD(mesh, OUTCOME_FIELDS(mesh));
