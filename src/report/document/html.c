/* One page that needs no other file. The figures are images, in which no script can run. */
#include <string.h>

#include "report/document/formats.h"

static const char HEAD[] = "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                           "img-src data:; style-src 'unsafe-inline'\">\n"
                           "<style>\n"
                           "body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; "
                           "max-width: 70rem; margin: 2rem auto; padding: 0 1rem }\n"
                           "pre { background: #f5f6f7; padding: 1rem; overflow-x: auto }\n"
                           "figure { margin: 2.5rem 0 }\n"
                           "img { display: block; width: 100% }\n"
                           "figcaption { color: #555; margin-top: 0.5rem }\n"
                           "</style>\n";

static void write_escaped(const char *text, FILE *stream) {
    for (; *text; text++)
        if (strchr("&<>\"'", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc(*text, stream);
}

static void write_figure(const sbip_figure *figure, const char *image, FILE *stream) {
    fprintf(stream,
            "<figure id=\"%s\">\n<img alt=\"%s\" style=\"max-width: %zurem\" "
            "src=\"data:image/svg+xml;charset=utf-8,",
            figure->name, figure->name,
            figure->count == 1                         ? 40
            : figure->count == 2 || figure->count == 4 ? 55
                                                       : (size_t)70);
    for (const char *c = image; *c; c++)
        if (*c < ' ' || strchr("%#&\"<>", *c))
            fprintf(stream, "%%%02X", (unsigned char)*c);
        else
            fputc(*c, stream);
    fputs("\">\n<figcaption>", stream);
    write_escaped(figure->caption, stream);
    fputs("</figcaption>\n</figure>\n", stream);
}

void sbip_write_html(const void *subject, FILE *stream) {
    const sbip_page *page = subject;
    const char *title = page->document->title;
    fprintf(stream, "%s<title>%s</title>\n<h1>%s</h1>\n<pre>", HEAD, title, title);
    write_escaped(page->summary, stream);
    fputs("</pre>\n", stream);
    bool lacks_images = false;
    const char *const *image = page->images;
    for (const sbip_figure *figure = page->document->figures; figure; figure = figure->next, image++)
        if (*image)
            write_figure(figure, *image, stream);
        else
            lacks_images |= sbip_figure_has_points((sbip_illustration){page->document, figure});
    if (lacks_images)
        fputs("<p>Figures are missing, since gnuplot was not found or failed. <code>gnuplot NAME.gp</code> "
              "draws each.</p>\n",
              stream);
    fputs("<h2>Files</h2>\n<p>", stream);
    const sbip_draft_file *files = page->draft->files;
    for (size_t i = 0, others = page->draft->count - 1; i < others; i++)
        fprintf(stream, "<a href=\"%s\">%s</a>%s\n", files[i].name, files[i].name, i + 1 < others ? "," : "");
    fprintf(stream, "</p>\n<p>Made by smolyak-bip %s.</p>\n</html>\n", sbip_version());
}
