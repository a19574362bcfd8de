#include "report/page.h"

#include <string.h>

void page_notice(struct report_page *page, enum tone tone, const char *badge, const char *headline)
{
    page->renderer->notice(page, &(struct notice){ tone, badge, headline, NULL, NULL });
}

void page_paragraph(struct report_page *page, const char *text)
{
    if (text && text[0])
        page->renderer->paragraph(page, text);
}

void page_table(struct report_page *page, const char *title, struct table *table)
{
    if (table->out_of_memory) {
        page->out_of_memory = true;
    } else if (table_rows(table) > (table->has_header ? 1U : 0U)) {
        if (title)
            page->renderer->section(page, title);
        page->renderer->table(page, table);
    }
    table_free(table);
}

void page_chart(struct report_page *page, struct chart *chart)
{
    if (chart->out_of_memory)
        page->out_of_memory = true;
    else if (page->renderer->chart && chart_has_points(chart))
        page->renderer->chart(page->out, chart);
    chart_free(chart);
}

bool span_next(const char **text, struct text_span *span)
{
    const char *start = *text;
    if (*start == '\0')
        return false;
    const char *closing = *start == '`' ? strchr(start + 1, '`') : NULL;
    if (closing && closing > start + 1) {
        *span = (struct text_span){ start + 1, (size_t)(closing - start - 1), true };
        *text = closing + 1;
    } else {
        *span = (struct text_span){ start, 1 + strcspn(start + 1, "`"), false };
        *text = start + span->length;
    }
    return true;
}
