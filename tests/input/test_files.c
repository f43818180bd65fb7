/* Tables and Matrix Market files, as people save them and as they break. */
#include "core/random.h"
#include "input/matrix.h"
#include "tests/scratch.h"

#define COORDINATE "%%MatrixMarket matrix coordinate real "
#define ARRAY "%%MatrixMarket matrix array real "

enum { MOST_ENTRIES = 144 };

typedef struct {
    size_t rows, columns;
    double value[MOST_ENTRIES];
} small_matrix;

static void assert_same(const sbip_dense *dense, const sbip_sparse *sparse) {
    assert_int_equal(sparse->rows, dense->rows);
    assert_int_equal(sparse->columns, dense->columns);
    for (size_t i = 0, k = 0; i < dense->rows; i++) {
        for (size_t j = 0; j < dense->columns; j++) {
            if (dense->value[i * dense->columns + j] == 0) continue;
            assert_int_equal(sparse->column[k], j);
            assert_near(sparse->value[k++], dense->value[i * dense->columns + j], 0);
        }
        assert_int_equal(sparse->start[i + 1], k);
    }
}

/* Reads `text` as the file f, in both forms, which must agree. */
static sbip_status read_text(const char *text, const char *column, small_matrix *matrix, sbip_error *cause) {
    write_file("f", text);
    char yaml[128];
    snprintf(yaml, sizeof yaml, "m: {file: f, column: %s}", column ? column : "null");
    sbip_settings *settings = NULL;
    assert_ok(sbip_settings_parse(yaml, &settings, &err));
    const sbip_node node = sbip_node_get(sbip_settings_root(settings), "m");
    sbip_arena arena = {0};
    sbip_dense dense = {0};
    sbip_sparse sparse = {0};
    const sbip_status status = sbip_node_dense(node, &arena, &dense, cause);
    *matrix = (small_matrix){.rows = dense.rows, .columns = dense.columns};
    if (status == SBIP_OK) {
        assert_ok(sbip_node_sparse(node, &arena, &sparse, &err));
        assert_same(&dense, &sparse);
        memcpy(matrix->value, dense.value,
               sbip_min(dense.rows * dense.columns, MOST_ENTRIES) * sizeof(double));
    }
    sbip_arena_free(&arena);
    sbip_settings_free(settings);
    return status;
}

static void assert_reads(const char *text, const char *column, const small_matrix *want) {
    small_matrix got;
    sbip_error err = {""};
    if (read_text(text, column, &got, &err) != SBIP_OK) fail_msg("%s\n%s", text, err.message);
    if (got.rows != want->rows || got.columns != want->columns)
        fail_msg("%s\nreads as %zu x %zu", text, got.rows, got.columns);
    for (size_t k = 0; k < MOST_ENTRIES; k++) assert_near(got.value[k], want->value[k], 0);
}

static void assert_refused(const char *text, const char *column, const char *part) {
    small_matrix got;
    sbip_error err = {""};
    if (read_text(text, column, &got, &err) != SBIP_BAD_INPUT) fail_msg("%s\nis not refused", text);
    assert_contains(err.message, part);
}

static void every_way_to_save_a_table_reads_the_same(void **state) {
    (void)state;
    static const char *const forms[] = {
        "1.5,-2\n30,0.25\n",
        "1.5, -2\r30 ,0.25",
        "1.5,\t-2\n30,\t0.25\n",
        "\357\273\2771.5,-2\r\n\r\n,\r\n30,0.25\r\n,\r\n",
        "\"1.5\",\"-2\"\n\"30\",\"0.25\"\n",
        "\"1,5\",-2\n30,\"0,25\"\n",
        "Run of 3 May, by A. N. Other, at 20 C\n\nleft,\"right, upper\"\nm,m/s\n1.5,-2\n30,0.25\n",
        "sep=;\nTitle;\na;b\n1,5;-2\n3,0E+01;0,25\n",
        "1,5;\342\210\2222\n30;0,25\n",
        "1,5\t-2\n30\t0,25\n",
        "1.5\t-2\t\n30\t0.25\t\n",
        "# a b\n  0.15D+01   -2.\n% between\n3d1\t.25 # last\n",
        ",,,\n,a,b,\n,1.5,-2,\n,30,0.25,\n",
        "\"\",\"V1\",\"V2\"\n\"1\",1.5,-2\n\"2\",30,0.25\n",
        "\"left side\" \"right side\"\n+1.5 -2\n30 0.25\n",
        "\"V1\" \"V2\"\n\"1\" 1.5 -2\n\"2\" 30 0.25\n",
        "\"V1\"\t\"V2\"\n\"north side\"\t1.5\t-2\n\"south\"\t30\t0.25\n",
        "\"\",\"a\",\"b\"\n\"3\",1.5,-2\n\"7\",30,0.25\n",
        ",0,1\n0,1.5,-2.0\n1,30.0,0.25\n",
        ",a,b\n2024-01-01,1.5,-2.0\n2024-01-02,30.0,0.25\n",
        "\"depth\r\nin m\",b\r\n\" 1.5 \",-2\r\n30,0.25\r\n",
        "Title\n\"1.5\",\"-2\",\n\"30\",\"0.25\",\n",
        "# name: A\n# type: matrix\n# rows: 2\n# columns: 2\n 1.5 -2\n 30 0.25\n\n\n",
        ("Stiffness\n# by hand\n%% MatrixMarket matrix coordinate real general\n2.0 2.0 4.0\n"
         "1.0e+00 1.0e+00 1.5\n1 2 -2\n# lower row\n2 1 30\n2 2 .25\n"),
        "%%MatrixMarket matrix coordinate real general\n%\n\n2 2 5\n2 2 .25\n1 1 1\n2 1 3D1\n1 2 -2\n1 1 .5",
        "%%matrixmarket MATRIX Array Double General\r\n2\t2\r\n1.5\r\n30\r\n-2\r\n0.25\r\n",
    };
    for (size_t i = 0; i < SBIP_COUNT(forms); i++)
        assert_reads(forms[i], NULL, &(small_matrix){2, 2, {1.5, -2, 30, 0.25}});
    assert_reads("Title\n\"\"\nvalue\n1.5\n2\n", NULL, &(small_matrix){2, 1, {1.5, 2}});
    assert_reads("  0.150000-119 -0.200+101\n", NULL, &(small_matrix){1, 2, {1.5e-120, -2e100}});
    assert_reads("Stiffness\n1,0.5\n0.5,2\n", NULL, &(small_matrix){2, 2, {1, 0.5, 0.5, 2}});
    assert_reads("1.234;2.345\n", NULL, &(small_matrix){1, 2, {1.234, 2.345}});
    assert_reads("%%MatrixMarket matrix array unsigned-integer general\n1 1\n7\n", NULL,
                 &(small_matrix){1, 1, {7}});
}

static void a_table_is_never_misread(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"1,2,3\n4,,6\n", "f:2: the cell in column 2 is empty"},
        {"1\t\t3\n4\t5\t6\n", "f:1: the cell in column 2 is empty"},
        {"1,2,\n4,5,6\n", "f:2: this row has 3 cells"},
        {",2,3\n4,5,6\n", "f:2: column 1 has a value"},
        {"a,b,c\n1,2,\n4,5,\n", "f:2: the cell in column 3 is empty"},
        {"1 2 3\n4 5\n", "f:2: this row has 2 cells, and the table has 3"},
        {"1\n2,5\n", "f:2: '2,5'"},
        {"1.5 kg\n2\n", "'kg'"},
        {"1.5kg,2kg\n3,4\n", "f:1: '1.5kg'"},
        {"x,2\n3,4\n", "f:1: 'x'"},
        {"NaN,NaN\n3,4\n", "f:1: 'NaN'"},
        {"-\n3\n", "f:1: '-'"},
        {"1\n#DIV/0!\n3\n", "f:2: '#DIV/0!'"},
        {"#N/A,2\n3,4\n", "f:1: '#N/A'"},
        {"1,2\n3,4\ntotal,6\n", "f:3: 'total'"},
        {"a\n\"\"\n3\n", "f:2: the cell in column 1 is empty"},
        {"a\n2\n\"\"\n3\n", "f:3: the cell in column 1 is empty"},
        {"a\nca.1.5\n3\n", "f:2: 'ca.1.5'"},
        {"a\nabout 1.5\n3\n", "f:2: "},
        {"1\302\240300\n3\n", "outside ASCII"},
        {"1\n5%\n", "f:2: '5%'"},
        {"1\n1e999\n", "not a finite number"},
        {"1.234;2,5\n", "one decimal mark"},
        {"1,234\t2\n", "decimals or thousands"},
        {"value\n1,5\n2,25\n", "decimal commas"},
        {"1,05\n2,25\n", "decimal commas"},
        {"0,1,2\n0.5,0.25,1.5\n", "header or data"},
        {"0,1\n1e-05,2.0\n", "f:1: the row 0, 1, ... could be a header"},
        {"V1 V2\n1 1.5 -2\n2 30 0.25\n", "values or the rows' labels"},
        {"\"1\" 1.5 -2\n\"2\" 30 0.25\n", "values or the rows' labels"},
        {",a,b\n5,1.5,-2\n9,30,0.25\n", "values or the rows' labels"},
        {",a,b\n0.5,1.5,-2\n", "values or the rows' labels"},
        {"\342\200\2231.5\n3\n", "f:1: "},
        {"\342\202\2541.5\n3\n", "f:1: "},
        {"\302\2401.5\n3\n", "f:1: "},
        {"\2261.5\n3\n", "f:1: "},
        {"\357\273\277\357\273\2771.5\n3\n", "f:1: "},
        {"[[ 1.5 -2\n3 4\n", "f:1: '[['"},
        {"1\n#N/D\n3\n", "f:2: '#N/D'"},
        {"1\n#\302\241VALOR!\n3\n", "f:2: "},
        {"1;2\n#NOM?;2\n", "f:2: '#NOM?'"},
        {"Err:502\n3\n", "f:1: 'Err:502'"},
        {"987;1.234\n", "f:1: the point in a number could mark decimals or thousands"},
        {"Title\n\"1,234.5\",2\n3,4\n", "f:2: '1,234.5'"},
        {"0.5-100\n", "'0.5-100'"},
        {"1,5 2,5\n", "decimal commas need semicolons"},
        {"a,b\n-,m\n1,2\n", "f:2: '-'"},
        {"Title\nx 2\n\"\"\n", "f:"},
        {"a,b\n", "no numbers"},
        {"", "no numbers"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) assert_refused(cases[i][0], NULL, cases[i][1]);
}

static void columns_are_picked_by_name_or_number(void **state) {
    (void)state;
    const char *log = "Bench log,,,\nsite,Depth,heat,note\n,m,W,\nnorth,1,0.5,\nsouth,2,0.75,\"wet, 3 C\"\n";
    const small_matrix heat = {2, 1, {0.5, 0.75}};
    assert_reads(log, "heat", &heat);
    assert_reads(log, "3", &heat);
    assert_reads(log, "[HEAT, depth]", &(small_matrix){2, 2, {0.5, 1, 0.75, 2}});
    assert_reads("# t heat\n1 0.5\n2 0.75\n", "heat", &heat);
    assert_reads("day;heat\n2024-05-01;0,5\n2024-05-02;0,75\n", "heat", &heat);
    assert_reads("\"t\" \"heat\"\n\"1\" 1 0.5\n\"2\" 2 0.75\n", "heat", &heat);
    assert_reads("t,heat,\n1,0.5\n2,0.75\n", "heat", &heat);
    assert_reads("t,heat\n1,0.5,\n2,0.75,\n", "heat", &heat);
    assert_reads("t,heat,note\n1,0.5,\"wet,\nand cold\"\n2,0.75,5\" deep\n", "heat", &heat);
    assert_reads(",a,heat\n5,1,0.5\n9,2,0.75\n", "heat", &heat);
    assert_refused("t,heat,note\n1,0.5,\"see\n3,4,above\"\n", "heat", "f:2: a quote is not closed");
    assert_refused("site,heat\nnorth,\nsouth,2\n", "heat", "f:2: this row lacks numbers");
    assert_refused("site,t,heat\nnorth,1.5\nsouth,2,3\n", "heat", "f:2: this row lacks numbers");
    assert_refused("site,heat\nnorth,1\nsouth,2\nTotal,3\n", "heat", "f:4: the row 'Total'");
    assert_refused(log, "haet", "did you mean 'heat'?");
    assert_refused(log, "5", "columns 1 to 4");
    assert_refused(log, "[]", "the list has no columns");
    assert_refused(log, "0", "columns 1 to 4");
    assert_refused("1.5,2\n", "heat", "no header");
    assert_refused("a,a\n1,2\n", "a", "two columns");
    assert_refused("a,b,c\n1,2,3\n5,6\n", "b", "f:3: this row has 2 cells");
    assert_refused("1,5\n2,25\n", "1", "decimal commas");
    assert_refused(ARRAY "general\n1 1\n1\n", "1", "only tables");
}

static void no_row_passes_for_a_comment_or_a_heading(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"id,y\n#1,2.5\n#2,4.5\nA3,5.5\n", "y", "f:2: '#1' could start a comment, or label a row"},
        {"id y\nA 2.5\n%B 4.5\n", "y", "f:3: '%B'"},
        {"1;2,5\n#2;4,5\n", "2", "f:2: '#2'"},
        {"id,y\n#1,2.5\n#2,4.5\n", "y", "put a label such as #1 in quotes"},
        {"x\n1.5\n########\n3.5\n", NULL, "f:3: '########' could be a comment, or a value too wide"},
        {"########\n3.5\n", NULL, "f:1: '########'"},
        {"1.5,2\n####,4\n", NULL, "f:2: '####'"},
        {"day\ty\n########\t2.5\n2024-01-02\t4.5\n", "y", "f:2: '########'"},
        {"x\nND\n2.5\n", NULL, "f:2: 'ND' could be a heading, or a row that lacks a number"},
        {"x\n<LOD\n2.5\n", "x", "f:2: '<LOD'"},
        {"x\nspilled\n2.5\n", NULL, "f:2: 'spilled'"},
        {"x\nmm\nsensor off\n2.5\n", NULL, "f:3: 'sensor off'"},
        {"lead in water\nnot detected\n2.5\n", NULL, "f:2: 'not detected'"},
        {"n.d.\n2.5\n", NULL, "f:1: 'n.d.'"},
        {"a,b\nND,<LOD\n1,2\n", NULL, "f:2: 'ND,<LOD'"},
        {"name,y\nA,pending\nB,4.5\n", "y", "f:2: 'A,pending'"},
        {"name,y\n\nA,spilled\n\nB,4.5\n", "2", "f:3: 'A,spilled'"},
        {",y\nA,spilled\nB,4.5\n", "2", "f:2: 'A,spilled'"},
        {"id,y\nA,spilled\n2,4.5\n", "y", "f:2: 'A,spilled'"},
        {"name,y\nA,1.5\nB,2.5\nTotal:,4\n", "y", "f:4: the row 'Total:'"},
        {"name,y\nSum of all,4\nA,1.5\nB,2.5\n", "y", "f:2: the row 'Sum of all'"},
        {"id,name,y\n1,A,1.5\n,North total (kg),1.5\n", "y", "f:3: the row 'North total (kg)'"},
        {"y,name\n1.5,A\n1.5,Avg.\n", "y", "f:3: the row 'Avg.'"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) assert_refused(cases[i][0], cases[i][1], cases[i][2]);
}

static void plain_comments_titles_and_units_are_passed_over(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"id,y\n\"#1\",2.5\n# 2,3.5\n\"#3\",4.5\n#Total,7\n", "y"},
        {"#gain,100\nid,y\nA,2.5\n#checked, twice\n########\nB,4.5\n", "y"},
        {"t,y\n0.1,2.5\n#0.2,3.5\n0.3,4.5\n", "y"},
        {"#run 3\n1 2.5\n### second\n2 4.5\n", "2"},
        {"########\n# by hand\n########\n2.5\n#3.5\n4.5\n", NULL},
        {"y\nkPa\n2.5\n4.5\n", NULL},
        {"y\n[widgets]\n2.5\n4.5\n", "y"},
        {"Bench log\ny\n\302\260C\n2.5\n4.5\n", NULL},
        {"Readings\nheat\n2.5\n4.5\n", "heat"},
        {"t,y\ns,widgets\n1,2.5\n2,4.5\n", "y"},
        {"name,y\nsite,mg/L\nA,2.5\nB,4.5\n", "y"},
        {"name,y\n,widgets\nA,2.5\nB,4.5\n", "y"},
        {"name,Nd\nA,2.5\nB,4.5\n", "Nd"},
        {"kind,y\nmean,2.5\nmean,4.5\n", "y"},
        {"name,y,note\nSummer,2.5,\nMeander,4.5,total loss\n", "y"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++)
        assert_reads(cases[i][0], cases[i][1], &(small_matrix){2, 1, {2.5, 4.5}});
}

static void a_mark_that_could_group_thousands_is_refused(void **state) {
    (void)state;
    assert_reads("t,y\n1,101.325\n2,100\n", "y", &(small_matrix){2, 1, {101.325, 100}});
    static const char *const cases[][2] = {
        {"t;y\n0,5;1.500\n1,5;2.250\n", "another column has commas"},
        {"t\ty\n1\t1.500\n1,5\t2.250\n", "another column has commas"},
        {"t\ty\n1.200,5\t1.500\n1.300,5\t-2.250\n", "another column has commas"},
        {"t;y\n0.5;1,500\n1.5;2,250\n", "another column has points"},
        {"t;y\n1;1.500\n2;2.250\n", "semicolons separate the cells"},
        {"t;y\n1.;1.500\n2.;2.250\n", "semicolons separate the cells"},
        {"day;y\n01.05.2024;1.500\n02.05.2024;2.250\n", "semicolons separate the cells"},
        {"t\ty\n1\t1.500\n2\t750\n", "whole numbers such as 750"},
        {"t;y\n1;1,500\n2;750\n", "whole numbers such as 750"},
        {"y\n1.500\n750\n", "whole numbers such as 750"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) {
        assert_refused(cases[i][0], "y", "could mark decimals or thousands");
        assert_refused(cases[i][0], "y", cases[i][1]);
    }
}

static void three_decimals_are_read_as_such(void **state) {
    (void)state;
    static const char *const forms[] = {
        "# t y\n1.000 1.500\n2.000 2.250\n",
        "# t;y\n1.000;1.500\n2.000;2.250\n",
        "t,y\n100,1.500\n200,2.250\n",
        "t\ty\n1\t1.500\n2\t2.250\n",
        "\"t\" \"y\"\n\"1\" 100 1.500\n\"2\" 200 2.250\n",
        "t;y\n1;1,500\n2;2,250\n",
        "t;y\n0.5;1.500\n1;2.250\n",
        "t\ty\n0,5\t1,500\n1\t2,250\n",
        "t,y,n\n0.5,1.500,\"1,234\"\n1,2.250,7\n",
        "t;y\n0,5;1.5000\n1,5;2.250\n",
    };
    for (size_t i = 0; i < SBIP_COUNT(forms); i++)
        assert_reads(forms[i], "y", &(small_matrix){2, 1, {1.5, 2.25}});
    assert_reads("100 1.500\n200 2.250\n", NULL, &(small_matrix){2, 2, {100, 1.5, 200, 2.25}});
}

static void commas_inside_numbers_make_no_columns(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"t,y\n1,1,5\n2,2,25\n",
         "f:1: the header has 2 cells, and the rows have 3; write numbers with points"},
        {"t,y\n5,1,500\n7,2,250\n", "f:1: the header has 2 cells, and the rows have 3; write"},
        {"t,y\n0.5,1,500.25\n1.5,2,250.5\n", "f:1: the header has 2 cells, and the rows have 3; write"},
        {"t,y\n0.5,1,234,567\n", "f:1: the header has 2 cells, and the rows have 4; write"},
        {"t,y\n0,5,-1,5\n1,2,25\n", "f:1: the header has 2 cells, and the rows have 4; write"},
        {"Log,,\nsite,y\nA,1,5\nB,2,25\n", "f:2: the header has 2 cells, and the rows have 3; write"},
        {"y\n1,5\n2\n3,75\n", "f:1: the header has 1 cell, and the rows have 2; write"},
    };
    static const char *const picks[] = {"y", "1", "2", NULL};
    for (size_t i = 0; i < SBIP_COUNT(cases); i++)
        for (size_t k = 0; k < SBIP_COUNT(picks); k++) assert_refused(cases[i][0], picks[k], cases[i][1]);
    const small_matrix last = {2, 1, {5, 25}};
    assert_reads("\"t\",\"y\"\n\"1\",1,5\n\"2\",2,25\n", "y", &last);
    assert_reads("t y\n1 1 5\n2 2 25\n", "3", &last);
    assert_reads("t,y\n1,0.5,5\n2,1.5,25\n", "3", &last);
    assert_reads("Counts\n1,1,5\n2,2,25\n", "3", &last);
    assert_reads("# May, north\n1,1,5\n2,2,25\n", "3", &last);
}

static void a_word_among_numbered_rows_is_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"t,y\n1,1.5\n2,2.25\n,\nSD,1.1\n", "y", "f:5: the row 'SD' has a word where others have a number"},
        {"t;y\n0,5;1,5\n1;2,25\nMax;2,25\nMin;1,5\nR2;0,9\n", "y", "f:4: the row 'Max'"},
        {"t y\n1 1.5\nslope 0.7\n2 2.25\n", "y", "f:3: the row 'slope'"},
        {"day,y\n2024-05-01,1.5\n2024-05-02,2.25\n\303\230,1.9\n", "y", "f:4: the row '\303\230'"},
        {"id,t,y\nA,1,1.5\nB,2,2.25\n,SD,1.1\n", "y", "f:4: the row 'SD'"},
        {"Gain,10\n1,1.5\n2,2.25\n", "2", "f:1: the row 'Gain'"},
        {"time,1,2\n0,1.5,0.25\n1,2.5,3.5\n", "[2, 3]", "f:1: the row 'time'"},
        {"t,y\n1,1.5\n2,2.25\nLOD,0.1\n", "y", "f:4: the row 'LOD'"},
        {"t,y\n1,1.5\n2,2.25\nBlank corrected,0.1\n", "y", "f:4: the row 'Blank corrected'"},
        {"t,y\n1,1.5\n2,2.25\n,\nBlank,0.1\n", "y", "f:5: the row 'Blank'"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) assert_refused(cases[i][0], cases[i][1], cases[i][2]);
    static const char *const forms[] = {
        "t,y\n1,1\n2,2\n3,3\n# SD,1\n",         "t,y\nNA,1\n2,2\n3,3\n",
        "t,a,y\n1,broken,1\n2,3,2\n3,4,3\n",    "t,site,y\n1,A,1\n,B,2\n2,A,3\n",
        "id,y\n3fa2c1,1\nc91b07,2\n07e5d2,3\n", "drug,y\n5-HT,1\nsaline,2\nnone given,3\n",
        "dose,y\nControl,1\n10,2\n20,3\n",      "dose,y\n10,1\n20,2\nNeg. ctrl 2,3\n",
        "lead,y\n0.5,1\n<LOD,2\n0.7,3\n",       "\"t\" \"y\"\n\"0.5\" 1 1\n\"<LOD\" 2 2\n\"0.7\" 3 3\n",
    };
    for (size_t i = 0; i < SBIP_COUNT(forms); i++)
        assert_reads(forms[i], "y", &(small_matrix){3, 1, {1, 2, 3}});
}

static void a_label_is_judged_by_its_words_place_and_numbers(void **state) {
    (void)state;
    static const char *const forms[] = {
        "test,y\nUrea,4.5\nTotal protein,7.25\nAlbumin,4.25\nIron,1.5\n",
        "test,y\n\nUrea,4.5\n\ntotal_n,7.25\n\nAlbumin,4.25\n\nIron,1.5\n",
        "site,y\nElm,4.5\nMean Creek,7.25\nOak,4.25\nAvon,1.5\n",
        "soil,y\ngood,4.5\naverage,7.25\nAverage,4.25\npoor,1.5\n",
        "y,soil\n4.5,good\n7.25,average\n4.25,poor\n1.5,poor\n",
        "state,y\nMN,4.5\nND,7.25\nNE,4.25\nSD,1.5\n",
    };
    for (size_t i = 0; i < SBIP_COUNT(forms); i++)
        assert_reads(forms[i], "y", &(small_matrix){4, 1, {4.5, 7.25, 4.25, 1.5}});
    assert_reads("name,y\nAnn,1\nTom,2\nEve,3\nMax,1\n", "y", &(small_matrix){4, 1, {1, 2, 3, 1}});
    static const char *const cases[][2] = {
        {"id,y\nA,1.5\nB,2.25\nTotal north,3.75\nC,9\n", "f:4: the row 'Total north'"},
        {"id,y\nC,9\nMean north,1.88\nA,1.5\nB,2.25\n", "f:3: the row 'Mean north'"},
        {"id,y\nA,1.5\nMean height,4.25\nB,2.25\nC,9\n",
         "f:3: the row 'Mean height' seems to sum up the others, by its label and its numbers"},
        {"id,y\nA,1.5\nB,2.25\nTotal rate,1.7\n",
         "f:4: the row 'Total rate' seems to sum up the others, by its label and its place"},
        {"id,y\nTotal rate,1.7\nA,1.5\nB,2.25\n", "f:2: the row 'Total rate'"},
        {"id,y\nA,1.5\nB,2.25\nMean rate,1.7\nSD rate,0.1\n", "f:4: the row 'Mean rate'"},
        {"id,y\nA,1.5\nB,2.25\nTotal north,1.7\n\nC,9\n", "f:4: the row 'Total north'"},
        {"id,y\nA,1.5\nOECD average,1.7\nB,2.25\nC,9\n", "f:3: the row 'OECD average'"},
        {"id,y\nA,1.5\nMean of some,1.7\nB,2.25\nC,9\n", "f:3: the row 'Mean of some'"},
        {"id,y\nA,1.5\nAverage,1.7\nB,2.25\nC,9\n", "f:3: the row 'Average'"},
        {"soil,y\ngood,1.5\npoor,2.25\nAverage,1.7\n", "f:4: the row 'Average'"},
        {"id,y\nA,1.5\nB,2.25\nC,9\nSD,4.13\n", "f:5: the row 'SD'"},
        {"id,y\nA,1.5\nB,2.25\nC,9\nSD,3.37\n", "f:5: the row 'SD'"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) assert_refused(cases[i][0], "y", cases[i][1]);
}

static void a_row_of_sums_needs_no_label_to_be_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"y\n1.25\n2.51\n1.75\n2.13\n7.64\n", NULL},
        {"t,y\n1,1.25\n2,2.51\n3,1.75\n4,2.13\n,7.65\n", "y"},
        {"id,y\nA,1.25\nB,2.51\nC,1.75\nD,2.13\nAlle,7.64\n", "y"},
        {"a,b\n12,30\n15,28\n11,35\n14,31\n52,124\n", NULL},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++)
        assert_refused(cases[i][0], cases[i][1], "f:6: this row holds the sum of those above it");
    assert_reads("1.25\n2.51\n3.76\n", NULL, &(small_matrix){3, 1, {1.25, 2.51, 3.76}});
    assert_reads("1\n0\n2\n1\n4\n", NULL, &(small_matrix){5, 1, {1, 0, 2, 1, 4}});
    assert_reads("0\n60\n120\n180\n240\n600\n", NULL, &(small_matrix){6, 1, {0, 60, 120, 180, 240, 600}});
    assert_reads("0.1234\n0\n0\n0\n0.1234\n", NULL, &(small_matrix){5, 1, {0.1234, 0, 0, 0, 0.1234}});
    assert_reads("0.0625\n0.0625\n0.125\n0.25\n0.5\n", NULL,
                 &(small_matrix){5, 1, {0.0625, 0.0625, 0.125, 0.25, 0.5}});
    assert_reads("1111\n1111\n2222\n4444\n8888\n", NULL,
                 &(small_matrix){5, 1, {1111, 1111, 2222, 4444, 8888}});
    assert_reads("12 30\n15 28\n11 35\n14 31\n52 124\n", NULL,
                 &(small_matrix){5, 2, {12, 30, 15, 28, 11, 35, 14, 31, 52, 124}});
}

static void numbers_in_a_first_row_are_names_or_data(void **state) {
    (void)state;
    static const char *const headed[] = {
        "sample,y,450\nA,2.5,1\nB,4.5,2\n",
        "Plate 2,\n450,y\n1,2.5\n2,4.5\n",
        "# 450 y\n1 2.5\n2 4.5\n",
        "y,10\nt,y\n1,2.5\n2,4.5\n",
    };
    for (size_t i = 0; i < SBIP_COUNT(headed); i++)
        assert_reads(headed[i], "y", &(small_matrix){2, 1, {2.5, 4.5}});
    assert_reads("0,1\n0.5,0.6\n1,0.4\n", "2", &(small_matrix){3, 1, {1, 0.6, 0.4}});
    assert_reads("A,1,3\nB,2,0.5\n", "3", &(small_matrix){2, 1, {3, 0.5}});
    assert_reads("100 200\n40 90\n1.5 2.5\n", NULL, &(small_matrix){3, 2, {100, 200, 40, 90, 1.5, 2.5}});
    assert_reads("450.0 600\n1 2\n3 4\n", NULL, &(small_matrix){3, 2, {450, 600, 1, 2, 3, 4}});
    assert_refused("heat,25\ntime (s),y\n1,2.5\n", "heat", "f:2: 'time (s)'");
    assert_refused("t,y\nheat,25\n1,2.5\n", "heat", "no column 'heat'");
    assert_refused("y,450\n", "y", "no numbers");
    static const char *const doubtful[] = {
        "0,1\n0.5,0.6\n1.0,0.4\n", "0,1\n0.5,0.6\n0.25,2\n",      "0,1\n1,0.6\n2,0.4\n",
        "0,1\n0,0.9\n1,0.4\n",     "450,600\n0.5,1.5\n0.7,2.5\n", "land,2019,2020\nA,0.5,1.5\nB,0.7,2.5\n",
    };
    for (size_t i = 0; i < SBIP_COUNT(doubtful); i++)
        assert_refused(doubtful[i], "2", "could be a header or data");
}

static void a_header_is_found_or_its_fault_is_named(void **state) {
    (void)state;
    const small_matrix y = {2, 1, {2.5, 4.5}};
    assert_reads("Instrument,XY\nGain,10\nRate,100\n\nt,y\n1,2.5\n2,4.5\n", "y", &y);
    assert_reads("Gain;10\nt;y\ns;V\n1;2,5\n2;4,5\n", "y", &y);
    static const char *const cases[][3] = {
        {"Instrument,XY\nGain,10\nt,y\n1,2.5\n", "z", "in its header on line 1"},
        {"Gain,10\nt,y\n1,2.5\n", "2",
         "f:2: 'y' in column 2 is not a finite number; if this line is the header"},
        {"A,1.5\nsite,y\nT,2.5\n", "y", "f:2: this header stands below rows with numbers"},
        {"id,y\nA,1.5\nid,y\n2,2.5\n", "y", "f:3: 'y'"},
        {"t,y\n0\n1,1.5\n", "y", "f:2: this row has 1 cell, and the table has 2"},
        {"t y sd\n0 9.5\n1 8.5\n2 1.5 0.1\n", "y", "f:2: this row has 2 cells, and the table has 3"},
        {"t,y\n1,1.5,0.1\n", "y",
         "f:1: the header has 2 cells, and the rows have 3; give each column one name"},
        {"t (s) y\n1 1.5\n", "y", "f:1: the header has 3 cells, and the rows have 2"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) assert_refused(cases[i][0], cases[i][1], cases[i][2]);
}

static void symmetries_are_expanded(void **state) {
    (void)state;
    const small_matrix symmetric = {3, 3, {1, 2, 3, 2, 4, 5, 3, 5, 6}},
                       skew = {3, 3, {0, -1, -2, 1, 0, -3, 2, 3, 0}};
    assert_reads(ARRAY "symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", NULL, &symmetric);
    assert_reads(COORDINATE "symmetric\n3 3 6\n1 1 1\n1 2 2\n1 3 3\n2 2 4\n2 3 5\n3 3 6\n", NULL, &symmetric);
    assert_reads(ARRAY "skew-symmetric\n3 3\n1\n2\n3\n", NULL, &skew);
    assert_reads(COORDINATE "skew-symmetric\n3 3 3\n2 1 1\n3 1 2\n3 2 3\n", NULL, &skew);
    assert_reads("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n", NULL,
                 &(small_matrix){2, 2, {0, 1, 1, 0}});
    assert_reads(COORDINATE "general\n2 1 0\n", NULL, &(small_matrix){2, 1, {0}});
}

static void broken_matrix_market_files_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {COORDINATE "general\n2 2 1\n0 1 1\n", "f:3: the row index"},
        {COORDINATE "general\n2 2 1\n1 3 1\n", "f:3: the column index"},
        {COORDINATE "general\n2 2 2\n1 1 1\n", "f:3: the file ends after 1 of the 2"},
        {COORDINATE "general\n2 2 99999999999999\n1 1 1\n", "ends after 1"},
        {COORDINATE "general\n2 2 1\n1 1 1\n2 2 1\n", "f:4: there are more entries"},
        {COORDINATE "general\n2 2 1\n1 1 1 0\n", "this line has 4"},
        {COORDINATE "general\n2 2 1\n1 1 1,5\n", "'1,5'"},
        {COORDINATE "general\n2 2 1\n1 1 nan\n", "'nan'"},
        {COORDINATE "general\n1 1 2\n1 1 1e308\n1 1 1e308\n", "not finite"},
        {COORDINATE "general\n2 2\n", "rows, columns and entries"},
        {COORDINATE "general\n9999999999 2 0\n", "'9999999999'"},
        {COORDINATE "general\n1000000 1000000 0\n", "1000000 x 1000000"},
        {COORDINATE "symmetric\n2 3 0\n", "no symmetry"},
        {COORDINATE "symmetric\n2 2 2\n2 1 1\n1 2 1\n", "f:4: there are entries on both sides"},
        {COORDINATE "skew-symmetric\n2 2 1\n1 1 1\n", "zero diagonal"},
        {COORDINATE "\n1 1 0\n", "expected a banner"},
        {ARRAY "general\n2 2\n1 2\n3 4\n", "this line has 2"},
        {"%%MatrixMarket matrix coordinate complex general\n1 1 0\n", "'complex'"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) assert_refused(cases[i][0], NULL, cases[i][1]);
}

static size_t below(sbip_random *random, size_t limit) { return sbip_random_bits(random) % limit; }

static void scattered_entries_add_up(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        sbip_random random = {.seed = seed};
        small_matrix want = {.rows = 1 + below(&random, 12)};
        want.columns = 1 + below(&random, 12);
        const size_t count = below(&random, 100);
        char text[4096];
        char *end =
            text + sprintf(text, "%sgeneral\n%zu %zu %zu\n", COORDINATE, want.rows, want.columns, count);
        for (size_t k = 0; k < count; k++) {
            const size_t i = below(&random, want.rows), j = below(&random, want.columns);
            const double value = sbip_random_normal(&random);
            want.value[i * want.columns + j] += value;
            end += sprintf(end, "%zu %zu %.17g\n", i + 1, j + 1, value);
        }
        assert_reads(text, NULL, &want);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_to_save_a_table_reads_the_same),
        cmocka_unit_test(a_table_is_never_misread),
        cmocka_unit_test(columns_are_picked_by_name_or_number),
        cmocka_unit_test(no_row_passes_for_a_comment_or_a_heading),
        cmocka_unit_test(plain_comments_titles_and_units_are_passed_over),
        cmocka_unit_test(a_mark_that_could_group_thousands_is_refused),
        cmocka_unit_test(three_decimals_are_read_as_such),
        cmocka_unit_test(commas_inside_numbers_make_no_columns),
        cmocka_unit_test(a_word_among_numbered_rows_is_refused),
        cmocka_unit_test(a_label_is_judged_by_its_words_place_and_numbers),
        cmocka_unit_test(a_row_of_sums_needs_no_label_to_be_refused),
        cmocka_unit_test(numbers_in_a_first_row_are_names_or_data),
        cmocka_unit_test(a_header_is_found_or_its_fault_is_named),
        cmocka_unit_test(symmetries_are_expanded),
        cmocka_unit_test(broken_matrix_market_files_are_refused),
        cmocka_unit_test(scattered_entries_add_up),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
