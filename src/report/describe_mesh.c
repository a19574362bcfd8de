/* The report on a mesh. */
#include "report/describe.h"

void describe_mesh(struct page *page, const struct mesh *mesh)
{
    page->medium->title(page, "Mesh", "");
    describe_error(page, mesh->error);
    describe_findings(page, mesh->findings, mesh->finding_count);
}
