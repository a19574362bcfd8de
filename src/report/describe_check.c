/* The report on pasted output. */
#include "report/describe.h"

static void describe_fits(struct report_page *page, const struct reading *reading)
{
    struct table table = TABLE_WITH_HEADER("rrrl", "On a link of", "Ceiling", "Share", "Verdict");
    for (size_t i = 0; i < reading->fit_count; i++) {
        const struct link_fit *fit = &reading->fits[i];
        const struct opt_f64 ceiling = fit->goodput_bits_per_second;
        const struct display_unit unit = rate_unit(page->unit, ceiling.value);
        table_add(&table, format_rate((double)fit->link_bits_per_second).text);
        table_add(&table, ceiling.known ? amount_in(unit, ceiling.value).text : "-");
        table_add_judgement(&table,
                            &(struct summary){ .share = fit->share, .verdict = fit->verdict });
    }
    page_paragraph(page, reading->fits_note);
    page_table(page, NULL, &table);
}

static void put_title(struct report_page *page, const struct check *check, size_t index,
                      const struct reading *reading)
{
    const struct result *result = &check->results[index];
    const struct host *server = &result->hosts[END_SERVER];
    struct sentence title = { "" };
    if (check->result_count > 1)
        title = sentence_of("Result %zu of %zu", index + 1, check->result_count);
    sentence_join(&title, ": ", reading->title[0] ? reading->title : result->tool);
    struct sentence aside = { "" };
    if (server->name[0] || server->address[0])
        aside = sentence_of("server %s", result_host_name(result, END_SERVER));
    if (reading->printed[0])
        sentence_join(&aside, ", ", sentence_of("printed %s", reading->printed).text);
    page->renderer->title(page, title.text, aside.text);
}

static void describe_reading(struct report_page *page, const struct result *result,
                             const struct reading *reading)
{
    if (is_measured(result)) {
        describe_figure(page, result);
        page_paragraph(page, reading->note);
        describe_verdict(page, result);
        describe_fits(page, reading);
        plot_timeline(page, result);
        describe_facts(page, result);
    } else {
        const struct notice notice = { TONE_BAD, "FAILED", "This run gave no figure.",
                                       result->error, reading->note };
        page->renderer->notice(page, &notice);
        describe_findings(page, result->findings, result->finding_count);
    }
    page_paragraph(page, reading->unseen);
}

void describe_check(struct report_page *page, const struct check *check)
{
    static const struct reading unread;
    if (check->result_count == 0) {
        page->renderer->title(page, "Pasted output", "");
        describe_error(page, check->error);
    }
    for (size_t i = 0; i < check->result_count; i++) {
        const struct reading *reading = i < check->reading_count ? &check->readings[i] : &unread;
        put_title(page, check, i, reading);
        describe_reading(page, &check->results[i], reading);
    }
    if (check->notice[0])
        page_notice(page, TONE_PLAIN, "NOTE", check->notice);
}
