#include "fuzzytext/art/network.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

namespace fuzzytext {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::size_t max_batch_size = 4 * Hyperboxes::group_size, boxes_per_batched_row = 64;

double compute_l1_norm(SparseRow row) noexcept {
    std::int64_t l1_norm = 0;
    for (std::size_t i = 0; i < row.size; ++i)
        l1_norm += std::abs(quantize_coordinate(row.values[i]));
    return static_cast<double>(l1_norm);
}

/// Adds the effect of `changes` to the `overlaps` of `row`. `dense_row` is scratch space with one
/// item per column, all zero on entry and on return.
void correct_overlaps(SparseRow row, std::span<const Hyperboxes::Change> changes,
                      std::int32_t* dense_row, double* overlaps) noexcept {
    for (std::size_t i = 0; i < row.size; ++i)
        dense_row[row.columns[i]] = quantize_coordinate(row.values[i]);
    for (auto change = changes.begin(); change != changes.end();) {
        const std::int32_t box = change->box;
        std::int64_t delta = 0;
        for (; change != changes.end() && change->box == box; ++change) {
            const std::int32_t value = dense_row[change->column];
            if (value != 0)
                delta +=
                    change->after.compute_overlap(value) - change->before.compute_overlap(value);
        }
        overlaps[box] += static_cast<double>(delta);
    }
    for (std::size_t i = 0; i < row.size; ++i) dense_row[row.columns[i]] = 0;
}

}  // namespace

ArtNetwork::ArtNetwork(const CsrView& lower, std::span<const float> upper,
                       std::span<const std::int32_t> labels, const ArtParameters& parameters)
    : boxes_(lower, upper), labels_(labels.begin(), labels.end()), parameters_(parameters) {
    if (labels.size() != boxes_.size())
        throw std::invalid_argument("got " + std::to_string(labels.size()) + " labels for " +
                                    std::to_string(boxes_.size()) + " categories");
    if (!(parameters.alpha > 0 && parameters.learning_rate > 0 && parameters.learning_rate <= 1))
        throw std::invalid_argument("expected alpha > 0 and 0 < learning_rate <= 1; got " +
                                    std::to_string(parameters.alpha) + " and " +
                                    std::to_string(parameters.learning_rate));
    const double m = static_cast<double>(lower.n_columns) * grid_scale,
                 alpha = parameters.alpha * grid_scale;
    if (parameters.uses_difference_choice) {
        choice_ = {0, parameters.alpha, 0};
        uncommitted_cost_ = m * (1 - parameters.alpha);
    } else {
        // For the Weber activation T, the cost (alpha + M)(1 - T) avoids cancellation and is close
        // to the distance.
        choice_ = {alpha, 0, 1 / (alpha + m)};
        uncommitted_cost_ = (alpha + m) * (1 - m / (alpha + 2 * m));
    }
}

void ArtNetwork::check_width(const CsrView& rows) const {
    if (rows.n_columns != boxes_.n_columns())
        throw std::invalid_argument("the rows have " + std::to_string(rows.n_columns) +
                                    " columns but the categories have " +
                                    std::to_string(boxes_.n_columns()));
}

std::ptrdiff_t ArtNetwork::find_resonant_box(const double* costs, const double* expanded_sizes,
                                             double l1_norm, std::int32_t label, Isa isa,
                                             const Worker& worker) const {
    const auto find_next_choice = art_kernels(isa).find_next_choice;
    const double epsilon = parameters_.epsilon * grid_scale;
    const double uncommitted_cost =
        parameters_.is_anchored ? l1_norm + choice_.offset : uncommitted_cost_;
    // A box that contains the row has at least `min_size`, so `max_size` is never set below it.
    const double min_size = parameters_.is_anchored ? l1_norm : 0;
    double max_size = std::round(parameters_.max_size * grid_scale);
    for (std::ptrdiff_t box = -1, reset_count = 1;; ++reset_count) {
        if (reset_count % 256 == 0) worker.checkpoint();
        box = find_next_choice(costs, expanded_sizes, boxes_.padded_size(),
                               std::max(max_size, min_size), box);
        if (box < 0 || costs[box] > uncommitted_cost) return std::ssize(labels_);
        if (labels_[box] == label) return box;
        const bool equals_row = expanded_sizes[box] == min_size && boxes_.sizes()[box] == min_size;
        if (equals_row && !parameters_.uses_negative_tracking) return -1;
        max_size = expanded_sizes[box] +
                   (parameters_.uses_negative_tracking ? epsilon : -std::max(epsilon, 1.0));
    }
}

// The overlaps of a batch of rows with the current boxes are computed in parallel. The rows are
// then learned in sequence, each after correcting its overlaps for the changes made by the earlier
// rows. The sums are exact, so the result equals that of training one row at a time.
void ArtNetwork::train_rows(const CsrView& rows, std::span<const std::int32_t> labels,
                            std::span<const std::int64_t> order, std::int32_t* categories,
                            const Context& context, const Worker& worker) {
    check_width(rows);
    PerWorker<Hyperboxes::Scratch> scratches(context);
    Hyperboxes::Scratch serial_scratch;
    Buffer<double> buffer;
    Buffer<std::int32_t> dense_row(rows.n_columns, 0);
    std::vector<Hyperboxes::Change> changes;
    SparseRow batch[max_batch_size];

    for (std::size_t batch_begin = 0, batch_size; batch_begin < order.size();
         batch_begin += batch_size) {
        worker.checkpoint();
        batch_size =
            std::clamp<std::size_t>(boxes_.size() / boxes_per_batched_row, 1, max_batch_size);
        batch_size = std::min(batch_size, order.size() - batch_begin);
        for (std::size_t r = 0; r < batch_size; ++r) batch[r] = rows.row(order[batch_begin + r]);
        const std::size_t initial_box_count = boxes_.padded_size(),
                          stride = initial_box_count + max_batch_size;
        static_assert(max_batch_size % boxes_per_tile == 0);
        double* const overlaps = reserve_scratch(buffer, (batch_size + 1) * stride);
        double* const expanded_sizes = overlaps + batch_size * stride;

        const auto compute_group_overlaps = [&](std::size_t group, Hyperboxes::Scratch& scratch) {
            const std::size_t group_begin = group * Hyperboxes::group_size;
            boxes_.compute_overlaps(
                {batch + group_begin, std::min(Hyperboxes::group_size, batch_size - group_begin)},
                overlaps + group_begin * stride, stride, scratch, context.isa);
        };
        const std::size_t n_groups = ceil_div(batch_size, Hyperboxes::group_size);
        if (context.thread_count > 1 && batch_size == max_batch_size) {
            parallel_for(context, n_groups, [&](std::size_t group, const Worker& group_worker) {
                compute_group_overlaps(group, scratches.get(group_worker));
            });
        } else {
            for (std::size_t group = 0; group < n_groups; ++group)
                compute_group_overlaps(group, serial_scratch);
        }

        changes.clear();
        for (std::size_t r = 0; r < batch_size; ++r) {
            const SparseRow row = batch[r];
            double* const costs = overlaps + r * stride;
            std::fill(costs + initial_box_count, costs + stride, 0);
            if (!changes.empty()) correct_overlaps(row, changes, dense_row.data(), costs);
            const double l1_norm = compute_l1_norm(row);
            art_kernels(context.isa)
                .compute_box_costs(costs, boxes_.gaps(), boxes_.sizes(), boxes_.padded_size(),
                                   l1_norm, choice_, costs, expanded_sizes);
            const std::int32_t label = labels[order[batch_begin + r]];
            const std::ptrdiff_t box =
                find_resonant_box(costs, expanded_sizes, l1_norm, label, context.isa, worker);
            categories[batch_begin + r] = static_cast<std::int32_t>(box);
            if (box == std::ssize(labels_)) labels_.push_back(label);
            if (box >= 0)
                boxes_.expand_box(box, row, parameters_.learning_rate, parameters_.is_anchored,
                                  changes);
        }
    }
}

void ArtNetwork::predict_rows(const CsrView& rows, const ArtPredictions& out,
                              const Context& context) const {
    check_width(rows);
    if (rows.n_rows() == 0) return;
    const std::size_t n_labels = out.costs.size() / rows.n_rows(), stride = boxes_.padded_size();
    const auto is_valid_label = [&](std::int32_t label) { return std::size_t(label) < n_labels; };
    if (labels_.empty() || !std::ranges::all_of(labels_, is_valid_label))
        throw std::invalid_argument("expected one or more categories, with labels below n_labels=" +
                                    std::to_string(n_labels));

    struct Workspace {
        Hyperboxes::Scratch scratch;
        Buffer<double> values;
    };
    PerWorker<Workspace> workspaces(context);
    const auto predict_row = [&](std::size_t i, const double* overlaps, double* costs,
                                 double* expanded_sizes) {
        const double l1_norm = compute_l1_norm(rows.row(i));
        art_kernels(context.isa)
            .compute_box_costs(overlaps, boxes_.gaps(), boxes_.sizes(), stride, l1_norm, choice_,
                               costs, expanded_sizes);
        const auto label_costs = out.costs.subspan(i * n_labels, n_labels);
        std::ranges::fill(label_costs, infinity);
        std::size_t winner = 0;
        double min_cost = infinity, min_expanded_size = infinity;
        for (std::size_t box = 0; box < labels_.size(); ++box) {
            min_expanded_size = std::min(min_expanded_size, expanded_sizes[box]);
            if (!(costs[box] < label_costs[labels_[box]])) continue;
            label_costs[labels_[box]] = costs[box];
            if (costs[box] < min_cost) min_cost = costs[winner = box];
        }
        for (double& cost : label_costs) cost /= grid_scale;
        out.winners[i] = static_cast<std::int32_t>(winner);
        out.winning_labels[i] = labels_[winner];
        out.similarities[i] = overlaps[winner] / std::max(l1_norm + boxes_.gaps()[winner], 1.0);
        out.min_expanded_sizes[i] = min_expanded_size / grid_scale;
    };
    const auto predict_range = [&](std::size_t begin, std::size_t end, const Worker& worker) {
        Workspace& workspace = workspaces.get(worker);
        double* const costs =
            reserve_scratch(workspace.values, (Hyperboxes::group_size + 2) * stride);
        double* const overlaps = costs + 2 * stride;
        SparseRow group[Hyperboxes::group_size];
        for (std::size_t group_begin = begin; group_begin < end;
             group_begin += Hyperboxes::group_size) {
            worker.checkpoint();
            const std::size_t batch_size = std::min(Hyperboxes::group_size, end - group_begin);
            for (std::size_t r = 0; r < batch_size; ++r) group[r] = rows.row(group_begin + r);
            boxes_.compute_overlaps({group, batch_size}, overlaps, stride, workspace.scratch,
                                    context.isa);
            for (std::size_t r = 0; r < batch_size; ++r)
                predict_row(group_begin + r, overlaps + r * stride, costs, costs + stride);
        }
    };
    parallel_ranges(context, rows.n_rows(), 8 * Hyperboxes::group_size, predict_range,
                    Progress::shown);
}

Buffer<std::int32_t> train_art_networks(std::span<ArtNetwork* const> networks, const CsrView& rows,
                                        std::span<const std::int32_t> labels,
                                        std::span<const std::int64_t> orders,
                                        const Context& context) {
    const auto is_row_index = [&](std::int64_t i) { return std::size_t(i) < rows.n_rows(); };
    if (networks.empty() || orders.size() % networks.size() != 0 ||
        labels.size() != rows.n_rows() || !std::ranges::all_of(orders, is_row_index))
        throw std::invalid_argument(
            "expected a label per row, and an equally long order of row indices per network; got " +
            std::to_string(labels.size()) + " labels and " + std::to_string(orders.size()) +
            " indices for " + std::to_string(rows.n_rows()) + " rows and " +
            std::to_string(networks.size()) + " networks");
    const std::size_t order_size = orders.size() / networks.size();
    Buffer<std::int32_t> categories(orders.size());
    const auto train_network = [&](std::size_t k, const Worker& worker) {
        Context network_context;
        network_context.thread_count =
            std::max<unsigned>(1, context.thread_count / networks.size());
        network_context.isa = context.isa;
        networks[k]->train_rows(rows, labels, orders.subspan(k * order_size, order_size),
                                categories.data() + k * order_size, network_context, worker);
    };
    parallel_for(context, networks.size(), train_network, Progress::shown);
    return categories;
}

}  // namespace fuzzytext
