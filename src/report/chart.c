#include "report/chart.h"

#include <stdlib.h>

#include "base/list.h"

void chart_add_point(struct chart *chart, size_t series, struct point point)
{
    if (!isfinite(point.x) || !isfinite(point.y) || (chart->logarithmic && point.y <= 0))
        return;
    struct chart_series *to = &chart->series[series];
    struct point *added = LIST_GROW(to->points, to->point_count);
    if (added)
        *added = point;
    else
        chart->out_of_memory = true;
}

void chart_add_category(struct chart *chart, const char *name)
{
    struct phrase *added = LIST_GROW(chart->categories, chart->category_count);
    if (added)
        TEXT_COPY(added->text, name);
    else
        chart->out_of_memory = true;
}

void chart_add_shade(struct chart *chart, struct extent shade)
{
    struct extent *added = LIST_GROW(chart->shades, chart->shade_count);
    if (added)
        *added = shade;
    else
        chart->out_of_memory = true;
}

bool chart_has_points(const struct chart *chart)
{
    for (size_t i = 0; i < CHART_MAX_SERIES; i++)
        if (chart->series[i].point_count > 0)
            return true;
    return false;
}

double chart_peak(const struct chart *chart)
{
    double peak = f64_or(chart->level, 0);
    for (size_t i = 0; i < CHART_MAX_SERIES; i++)
        for (size_t j = 0; j < chart->series[i].point_count; j++)
            peak = fmax(peak, chart->series[i].points[j].y);
    return peak;
}

void chart_free(struct chart *chart)
{
    for (size_t i = 0; i < CHART_MAX_SERIES; i++)
        free(chart->series[i].points);
    free(chart->categories);
    free(chart->shades);
    *chart = (struct chart){ 0 };
}
