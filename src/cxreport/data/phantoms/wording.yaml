# A finding has sentences for when it is drawn, for when it is not, and for the impression.
pacemaker:
  present:
    - A pacemaker projects over the left chest.
    - There is a left chest wall pacemaker with its lead in the heart.
    - A left sided pacemaker is in place.
  impression:
    - Pacemaker in place.
    - Left chest pacemaker.
cardiomegaly:
  present:
    - The heart is enlarged.
    - The cardiac silhouette is enlarged.
    - There is cardiomegaly.
  absent:
    - The heart is normal in size.
    - The cardiac silhouette is within normal limits.
    - Heart size is normal.
  impression:
    - Cardiomegaly.
    - Enlarged heart.
consolidation:
  present:
    - There is consolidation in the {side} upper lobe.
    - Patchy consolidation is seen in the {side} upper lung.
    - The {side} upper lobe shows dense consolidation.
  absent:
    - There is no focal consolidation.
    - No consolidation is seen.
    - The lungs are free of consolidation.
  impression:
    - "{side} upper lobe consolidation."
    - Consolidation in the {side} upper lung.
nodule:
  present:
    - There is a nodule in the {side} mid lung.
    - A round nodule projects over the {side} mid lung.
    - A well defined nodule is seen in the {side} lung.
  absent:
    - There is no pulmonary nodule.
    - No nodule or mass is seen.
    - No lung nodule is identified.
  impression:
    - "{side} lung nodule."
    - Nodule in the {side} mid lung.
effusion:
  present:
    - There is a {side} pleural effusion.
    - A {side} pleural effusion blunts the costophrenic angle.
    - A moderate {side} pleural effusion is present.
  absent:
    - There is no pleural effusion.
    - No pleural effusion is seen.
    - No effusion is present.
  impression:
    - "{side} pleural effusion."
    - Moderate {side} effusion.

# True of every phantom.
always:
  pneumothorax:
    - There is no pneumothorax.
    - No pneumothorax is seen.
  bones:
    - The bones are intact.
    - The ribs and spine are unremarkable.
normal:
  impression:
    - No acute cardiopulmonary abnormality.
    - Normal chest radiograph.
    - No acute disease in the chest.

# Picked without a look at the findings.
indication:
  any:
    - Cough.
    - Chest pain.
    - Shortness of breath.
    - Preoperative assessment.
    - Fever and fatigue.
    - Cough for two weeks.
    - Chest tightness on exertion.
    - Dizziness.
    - Routine examination.
    - Weight loss.

names:
  family: [Ashgrovel, Brindlemoor, Corvanne, Dunwhistle, Elmsworthy, Farrowmere, Glimmerick, Hollowbeck,
           Ivorsted, Juniperro, Kestrelby, Larkhollow, Mossendale, Nettlewick, Orrowfield, Pellinwood]
  F: [Adalind, Berenna, Corisande, Delphina, Elowen, Fenella, Ginevra, Hesper]
  M: [Alaric, Bertrand, Caspian, Dorian, Evander, Florian, Gawain, Hadrian]
