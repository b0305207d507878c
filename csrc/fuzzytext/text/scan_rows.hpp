#pragma once

#include "fuzzytext/text/row_builder.hpp"
#include "fuzzytext/text/scanner.hpp"

namespace fuzzytext {

/// Scans `texts` in parallel and appends their counts to `rows`, unless it is null.
/// `assign_ids(worker, terms, ids)` assigns ids to a batch of terms. `visit_row(worker, row,
/// counts)` receives each document's counts. Each worker processes its rows in increasing order.
template <class AssignIds, class VisitRow>
void scan_rows(const Analyzer& analyzer, Texts texts, RowBuilder* rows, const Context& context,
               const AssignIds& assign_ids, const VisitRow& visit_row) {
    struct Workspace {
        Workspace(const Analyzer& analyzer, Isa isa) : scanner(analyzer, isa) {}
        Scanner scanner;
        RowCounter counter;
        RowBuilder::Page page;
    };
    const auto bounds = split_texts(texts);
    const auto chunks = rows ? rows->add_chunks(bounds.size() - 1) : std::span<RowBuilder::Chunk>();
    PerWorker<Workspace> workspaces(context);
    const auto scan_chunk = [&](std::size_t index, const Worker& worker) {
        Workspace& workspace = workspaces.get(worker, analyzer, context.isa);
        RowBuilder::Chunk discarded;
        RowBuilder::Chunk& chunk = rows ? chunks[index] : discarded;
        if (!rows && workspace.page) workspace.page->clear();
        chunk.worker = worker.index();
        const auto assign_worker_ids = [&](std::span<const Term> terms, TermId* ids) {
            assign_ids(worker.index(), terms, ids);
        };
        for (std::size_t i = bounds[index]; i < bounds[index + 1]; ++i) {
            workspace.scanner.scan(texts[i], worker, assign_worker_ids, workspace.counter);
            visit_row(worker.index(), i, chunk.append_row(workspace.counter, workspace.page));
        }
    };
    parallel_for(context, bounds.size() - 1, scan_chunk, Progress::shown);
}

}  // namespace fuzzytext
