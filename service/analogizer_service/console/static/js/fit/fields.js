// The fields of a fit: what each is called, where it applies, and the request that they make.

const is = (name, ...wanted) => (values) => wanted.includes(values[name]);
const all = (...tests) => (values) => tests.every((test) => test(values));
const any = (...tests) => (values) => tests.some((test) => test(values));

const svm = is("algorithm", "svm");
const knn = is("algorithm", "knn");
const kernel = (...names) => all(svm, is("kernel", ...names));
const hasCost = any(is("algorithm", "logistic"), all(svm, is("loss", "", "squared_hinge")));
const hasGamma = kernel("rbf", "poly", "sigmoid", "laplacian");
const hasK = all(knn, is("condense", ""));
const byHand = is("search", "");
const listed = is("search", "grid");

/** Text that cannot be read is sent as it is, so that the server says what is wrong with it. */
const numeric = (text) => (Number.isFinite(Number(text)) ? Number(text) : text);
const numbers = (text) => text.split(/[\s,]+/).filter(Boolean).map(numeric);
function json(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
const yes = { options: [["", "No"], ["true", "Yes"]], read: () => true };

/**
 * A field with `options` is a list, and any other is typed. An empty one is left to the server's
 * default. Fields of `search` are the values to try for the field of that name.
 */
export const GROUPS = {
  learner: [
    { name: "from", title: "Same settings as", always: true, placeholder: "model or model@3", hint: "Repeats that version's fit, search included." },
    { name: "algorithm", title: "Algorithm", options: [["svm", "Support vector machine"], ["knn", "Nearest neighbours"], ["logistic", "Logistic regression"], ["perceptron", "Perceptron"]] },
    { name: "kernel", title: "Kernel", when: svm, options: [["rbf", "RBF"], ["linear", "Linear"], ["poly", "Polynomial"], ["sigmoid", "Sigmoid"], ["laplacian", "Laplacian"], ["cosine", "Cosine"], ["precomputed", "Precomputed"]] },
    { name: "metric", title: "Metric", when: knn, options: [["", "Euclidean"], ["manhattan", "Manhattan"], ["chebyshev", "Chebyshev"], ["minkowski", "Minkowski"], ["hamming", "Hamming"], ["cosine", "Cosine similarity"], ["dot", "Dot product"], ["precomputed", "Precomputed distance"], ["precomputed_similarity", "Precomputed similarity"]] },
    { name: "C", title: "C", when: all(hasCost, byHand), placeholder: "1", read: numeric, hint: "Higher fits the training rows more closely." },
    { name: "gamma", title: "Gamma", when: all(hasGamma, byHand), placeholder: "scale", read: numeric, hint: "A number, scale or median. Higher is more local." },
    { name: "sigma", title: "Sigma", when: all(kernel("rbf"), byHand), read: numeric, hint: "In place of gamma, which is then 1/(2σ²)." },
    { name: "degree", title: "Degree", when: kernel("poly"), placeholder: "3", read: numeric },
    { name: "coef0", title: "Constant term", when: kernel("poly", "sigmoid"), placeholder: "0", read: numeric },
    { name: "k", title: "k", when: all(hasK, byHand), placeholder: "5", read: numeric, hint: "How many neighbours vote." },
    { name: "p", title: "Power", when: all(knn, is("metric", "minkowski")), placeholder: "2", read: numeric },
    { name: "weights", title: "Votes", when: knn, options: [["", "Equal"], ["distance", "Weighted by distance"]] },
    { name: "condense", title: "Condense", when: knn, ...yes, hint: "Keep only the rows that k = 1 needs." },
  ],
  judging: [
    { name: "search", title: "Search", options: [["", "None"], ["auto", "Automatic grid"], ["grid", "My own grid"]], read: (text) => (text === "grid" ? {} : text), hint: "Tries many settings and keeps the best." },
    { name: "cv", title: "Cross-validation folds", value: "5", placeholder: "none", read: numeric, hint: "Scores the model on rows that it has not seen." },
    { name: "C", search: true, title: "Values of C", when: all(hasCost, listed), value: "0.1, 1, 10, 100", read: numbers },
    { name: "gamma", search: true, title: "Values of gamma", when: all(hasGamma, listed), value: "0.01, 0.1, 1", read: numbers },
    { name: "k", search: true, title: "Values of k", when: all(hasK, listed), value: "1, 3, 5, 9, 15", read: numbers },
    { name: "scoring", title: "Score to maximise", when: is("search", "auto", "grid"), options: [["", "Balanced accuracy"], ["accuracy", "Accuracy"], ["f1_macro", "Macro F1"], ["roc_auc", "ROC AUC"]] },
  ],
  more: [
    { name: "scale", title: "Scaling", options: [["", "Default"], ["standard", "Standard"], ["minmax", "Min-max"], ["none", "None"]], hint: "None suits pixels, which share one unit." },
    { name: "probability", title: "Probabilities", ...yes, hint: "Calibrated on held-out folds." },
    { name: "class_weight", title: "Class weights", options: [["", "None"], ["balanced", "Balanced"], ["labels", "By label"]], read: (text) => (text === "labels" ? {} : text) },
    { name: "class_weight", key: "label_weights", title: "Weight of each label", when: is("class_weight", "labels"), placeholder: '{"spam": 5}', read: json, hint: "As JSON. Other labels weigh 1." },
    { name: "resample", title: "Resampling", options: [["", "None"], ["over", "Oversample small classes"], ["under", "Undersample large classes"]] },
    { name: "loss", title: "Loss", when: svm, options: [["", "Hinge"], ["squared_hinge", "Squared hinge"], ["hard_margin", "Hard margin"]] },
    { name: "multiclass", title: "Several classes", when: svm, options: [["", "One against one"], ["ovr", "One against the rest"]] },
    { name: "formulation", title: "Formulation", when: svm, options: [["", "Dual"], ["kernel_features", "Kernel features"]] },
    { name: "tol", title: "Tolerance", when: is("algorithm", "svm", "logistic", "perceptron"), placeholder: "0.001", read: numeric },
    { name: "time_limit", title: "Time limit in seconds", placeholder: "3600", read: numeric },
    { name: "seed", title: "Seed", placeholder: "0", read: numeric },
    { name: "promote", title: "When it finishes", always: true, options: [["", "Make it live"], ["false", "Leave the live version"]], read: () => false },
  ],
};

/** The name of a field's control, and its key among the form's values. */
export const keyOf = ({ name, search, key }) => key ?? (search ? `search.${name}` : name);

/** With `from`, the settings are that version's, and only the fields marked `always` are left. */
export const applies = ({ when, always }, values) => always || (!values.from.trim() && (when?.(values) ?? true));

export function requestOf(values) {
  const request = {};
  for (const field of Object.values(GROUPS).flat()) {
    const text = values[keyOf(field)].trim();
    if (text && applies(field, values)) {
      (field.search ? request.search : request)[field.name] = field.read ? field.read(text) : text;
    }
  }
  return request;
}
