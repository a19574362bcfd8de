/* The parts that a report for people is made of. The describe_* files say what a report holds, and
 * a medium (terminal, Markdown, HTML) says how each part looks. All text is plain: media escape. */
#ifndef NETPROOF_REPORT_PAGE_H
#define NETPROOF_REPORT_PAGE_H

#include "report/chart.h"
#include "report/figures.h"
#include "report/table.h"

enum { FIGURE_MAX_NOTES = 5 };

/* The headline of a measurement. */
struct figure {
    struct phrase value;
    const char *unit;
    struct phrase margin;
    struct opt_f64 share; /* fills the bar */
    enum tone tone;
    struct sentence standing; /* how it stands against the ceiling */
    struct sentence notes[FIGURE_MAX_NOTES];
    size_t note_count;
};

/* A verdict or a finding. In its paragraphs, which may be NULL, backticks enclose commands. */
struct notice {
    enum tone tone;
    const char *badge;
    const char *headline;
    const char *evidence;
    const char *advice;
};

/* How much a medium has room for. */
enum depth {
    DEPTH_GLANCE, /* a terminal, where a document's own error goes to standard error */
    DEPTH_TICKET,
    DEPTH_FULL,
};

struct matrix;
struct page;

struct medium {
    enum depth depth;
    const char *arrows[3];           /* from client to server, for each direction */
    void (*open)(struct page *page); /* may be NULL, like `close` and `chart` */
    void (*close)(struct page *page);
    void (*title)(struct page *page, const char *title, const char *aside);
    void (*section)(struct page *page, const char *title);
    void (*paragraph)(struct page *page, const char *text);
    void (*figure)(struct page *page, const struct figure *figure);
    void (*notice)(struct page *page, const struct notice *notice);
    void (*table)(struct page *page, const struct table *table);
    void (*chart)(struct page *page, const struct chart *chart);
    void (*matrix)(struct page *page, const struct matrix *matrix);
};

struct page {
    const struct medium *medium;
    FILE *out;
    const char *name;        /* of the whole page */
    const struct unit *unit; /* for rates; NULL suits it to each figure */
    bool colour;
    bool started; /* something has been written */
    bool out_of_memory;
};

extern const struct medium text_medium, markdown_medium, html_medium;

/* Both draw under `title`, if not NULL, and free what they are given. Empty ones are left out. */
void page_table(struct page *page, const char *title, struct table *table);
void page_chart(struct page *page, struct chart *chart);

/* A stretch of prose, or a command without its backticks. */
struct span {
    const char *text;
    size_t length;
    bool is_command;
};

/* Takes the next span off `*text`; false at its end. */
bool span_next(const char **text, struct span *span);

#endif
