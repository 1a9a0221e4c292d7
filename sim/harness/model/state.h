// Finds the ports and registers of a flat model by name, so that they can be sampled and copied.
#pragma once

#include "../model.h"
#include "prelude.h"

#ifdef FOR_EACH_PORT
#include "verilated_syms.h"
#endif

namespace harness {

template <typename Top>
void visit_state_of([[maybe_unused]] Top& top, [[maybe_unused]] StateVisitor visit,
                    [[maybe_unused]] void* extra) {
#ifdef FOR_EACH_PORT
#define VISIT(port) visit(extra, #port, {&top.port, sizeof top.port});
    FOR_EACH_PORT(VISIT)
#undef VISIT
    for (const auto& scope : *top.contextp()->scopeNameMap())
        if (const auto* variables = scope.second->varsp())
            for (const auto& [name, variable] : *variables)
                visit(extra, name, {variable.datap(), variable.totalSize()});
#endif
}

}  // namespace harness
