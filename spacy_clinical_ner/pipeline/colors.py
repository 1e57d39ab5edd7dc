"""displaCy's colours for the labels of the bundled models and the sample notes."""

_LABELS_BY_COLOR = {
    "#ffb3ab": ("DISEASE", "ENFERMEDAD", "疾病和诊断"),
    "#ffd9a0": ("SYMPTOM", "SINTOMA"),
    "#b5e6b0": ("DRUG", "CHEMICAL", "FARMACO", "药物"),
    "#a9d6f5": ("TEST", "影像检查"),
    "#b9ece8": ("PHYSIOLOGY", "实验室检验"),
    "#d5c2f7": ("TREATMENT", "PROCEDURE", "PROCEDIMIENTO", "手术"),
    "#f5eda3": ("BODY", "解剖部位"),
    "#f7c6e4": ("FEATURE", "MORFOLOGIA_NEOPLASIA"),
    "#dcd3c4": ("CROWD",),
    "#c9d3ea": ("DEPARTMENT",),
}
# displaCy looks labels up in upper case.
LABEL_COLORS = {label: color for color, labels in _LABELS_BY_COLOR.items() for label in labels}
