#pragma once

#include "fuzzytext/matcher/name_alignment.hpp"
#include "fuzzytext/matcher/term_counts.hpp"

namespace fuzzytext {

/// How texts are compared. `automatic` blends the other two by the size of the shorter text.
enum class TextKind { automatic, names, documents };

struct ComparisonModel {
    TermCounts counts;
    const Lexicon& lexicon;
    TextKind kind;
};

struct TextComparison {
    float similarity;  ///< how alike the texts are, regardless of conflicts
    float score;       ///< `similarity`, less what a conflict removes
};

/// Compares one canonical text at a time with others. Names are compared by `NameAligner`, and
/// documents by the cosine of their sets of words and word pairs, weighted by idf.
class TextComparer {
  public:
    explicit TextComparer(const ComparisonModel& model) : model_(model) {}

    /// Borrows `text` until the next call.
    void set_query(std::string_view text) noexcept;
    [[nodiscard]] TextComparison compare_text(std::string_view text);

    /// Returns the weight of the document score, from 0 to 1, for a shorter text of `size` bytes.
    [[nodiscard]] float compute_document_fraction(std::size_t size) const noexcept;

  private:
    struct WeightedWord {
        std::uint64_t hash;
        float weight;
        bool is_code;
    };

    void read_words(std::string_view text);
    template <class Visit>
    double visit_terms(std::string_view text, ScratchMap<float>& weights, const Visit& visit);
    [[nodiscard]] float compute_cosine(std::string_view text);
    [[nodiscard]] NameComparison align_names(std::string_view text);

    const ComparisonModel& model_;
    std::string_view query_;
    bool has_query_name_ = false, has_query_terms_ = false;

    Name query_name_, name_;
    NameAligner aligner_;

    std::vector<WeightedWord> words_;
    ScratchMap<float> query_terms_, terms_;
    double query_squared_norm_ = 0;
};

}  // namespace fuzzytext
