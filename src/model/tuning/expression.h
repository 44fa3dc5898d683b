/* Expressions of a tuning's parameters, with C's operators and Python's, parsed into trees. */
#ifndef ERGI_MODEL_TUNING_EXPRESSION_H
#define ERGI_MODEL_TUNING_EXPRESSION_H

#include "base/array.h"
#include "model/tuning/value.h"

#include <gpuerg/tuner.h>

/* What a node does, if it is no ergi_operation. */
enum {
    ERGI_NODE_LITERAL = ERGI_OPERATION_COUNT,
    ERGI_NODE_PARAMETER, /* `value.whole` is its index */
    ERGI_NODE_VARIABLE,  /* of a comprehension */
    ERGI_NODE_CHOOSE,
    ERGI_NODE_NOT,
    ERGI_NODE_OR, /* these two give one of their operands */
    ERGI_NODE_AND,
    ERGI_NODE_IN,
    ERGI_NODE_INDEX,
    ERGI_NODE_REDUCE, /* a list, by the operation in `value.whole` */
    /* The rest give lists. */
    ERGI_NODE_LIST, /* its operand is the first item */
    ERGI_NODE_JOIN,
    ERGI_NODE_RANGE,
    ERGI_NODE_COMPREHENSION, /* of an item, a list and a condition */
};

/* Nodes refer to each other by index, and 0 is none. */
typedef struct {
    int operation;
    int operands[3];
    ergi_value value;
    int next_item; /* in a list */
    int height;
} ergi_expression_node;

/* One to three expressions that stood between commas. */
typedef struct {
    const char *text;
    ERGI_ARRAY(ergi_expression_node) nodes;
    int roots[3];
    int count;
} ergi_expression;

/* The length of the C identifier that `text` starts with. */
size_t ergi_identifier_length(const char *text);

/* Takes the parameters and the dialect from the problem, and keeps `text`. Free the expression
 * after a failure too. */
erg_status ergi_expression_parse(ergi_expression *expression, const char *text, int most,
                                 const erg_tune_problem *problem);
void ergi_expression_free(ergi_expression *expression);

#endif
